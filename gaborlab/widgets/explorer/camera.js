// The Camera control. Only a click starts it, and it runs only while its sign can be shown.

const FRAME_SIDE = 480; // pixels, of a live frame; a snapshot keeps its size
const FRAME_MS = 40; // the least time between frames
const REFUSALS = {
  NotAllowedError:
    "This page is not allowed to use the camera. Allow it under the icon beside the browser's " +
    "address, and in your system's privacy settings, and then start it again.",
  NotFoundError: "The browser found no camera. Plug one in, and then start it again.",
  NotReadableError: "The camera does not answer. Close other programs that use it, and try again.",
  TypeError: "Browsers offer a camera only to pages at localhost or https. Open Jupyter there.",
};

function camera(view, name, { collects }) {
  const video = make("video", { muted: true, playsInline: true, hidden: true });
  const canvas = make("canvas");
  const sign = make("span", { className: "on-air", role: "status" });
  const toggle = button("Start", () => (session ? stop() : start()));
  const shutter = button("Take a snapshot", snapshot);
  let session = null; // from the click until the stop

  function showState(on) {
    toggle.textContent = session ? "Stop" : "Start";
    sign.textContent = on ? "● The camera is on" : "";
    shutter.hidden = video.hidden = !(on && collects);
  }

  async function start() {
    const own = (session = { sent: 0 });
    showState(false);
    view.say("");
    try {
      const wish = { width: { ideal: collects ? 1280 : 640 }, facingMode: "user" };
      own.stream = await navigator.mediaDevices.getUserMedia({ video: wish });
      if (session !== own) return release(own); // stopped while the browser was asking
      own.stream.getVideoTracks()[0].onended = stop;
      own.timer = setInterval(tick, 10);
      video.srcObject = own.stream;
      await video.play();
      showState(true);
    } catch (error) {
      if (session !== own) return;
      stop();
      view.say(REFUSALS[error.name] ?? `The camera did not start: ${error.message}`);
    }
  }

  function release({ stream, timer }) {
    stream?.getTracks().forEach((track) => track.stop());
    clearInterval(timer);
  }

  function stop() {
    if (!session) return;
    const { sent } = session;
    release(session);
    session = video.srcObject = null;
    canvas.width = 0;
    showState(false);
    if (sent) view.move(name, null); // Python drops the last frame
  }

  function grab(side = Infinity) {
    const shrink = Math.min(1, side / Math.max(video.videoWidth, video.videoHeight));
    canvas.width = Math.round(shrink * video.videoWidth);
    canvas.height = Math.round(shrink * video.videoHeight);
    const context = canvas.getContext("2d", { willReadFrequently: true });
    context.drawImage(video, 0, 0, canvas.width, canvas.height);
    return canvas;
  }

  function tick() {
    if (!session?.stream) return;
    if (!toggle.checkVisibility({ opacityProperty: true })) return stop(); // behind another tab
    const due = performance.now() - session.sent > FRAME_MS;
    if (collects || !due || view.waits() || video.readyState < video.HAVE_CURRENT_DATA) return;
    session.sent = performance.now();
    view.move(name, grab(FRAME_SIDE).toDataURL("image/jpeg", 0.9));
  }

  function snapshot() {
    const time = new Date().toLocaleString("sv").replaceAll(":", "."); // 2024-05-31 14.05.09
    const file = atob(grab().toDataURL("image/jpeg", 0.95).split(",")[1]); // `toBlob` would wait
    const bytes = Uint8Array.from(file, (letter) => letter.charCodeAt());
    view.sendFiles(name, [new File([bytes], `snapshot ${time}.jpg`)]);
  }

  showState(false);
  view.cameras.push({ stop, tick });
  return [toggle, shutter, sign, video];
}
