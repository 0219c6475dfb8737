// Shows the frame that matches an explorer's controls. figures/prerendered.py writes the markup.
// A setting is the position of each control; settings.js ties the settings to the page's address.
function bringToLife(element) {
  const picture = element.querySelector(".picture");
  const controls = [...element.querySelectorAll(".control")].map(control);
  const setting = () => controls.map((each) => each.get());
  const start = setting();
  let pieces, frames, background, timer, chosen, touch;

  const show = (positions = setting()) => {
    controls.forEach((each, index) => each.set(positions[index]));
    if (!frames) return;
    const [axes, ...layers] = frames[positions];
    if (axes !== background) picture.innerHTML = pieces[(background = axes)] + "<g></g></svg>";
    picture.firstChild.lastChild.innerHTML = layers.map((at) => pieces[at]).join("");
  };
  const move = () => {
    show();
    element.dispatchEvent(new Event("moved"));
  };
  const stop = () => {
    clearInterval(timer);
    element.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
  };
  unpack(element.querySelector("script").textContent).then((unpacked) => {
    [pieces, frames] = unpacked;
    show();
    element.dataset.ready = "";
  });
  element.addEventListener("input", ({ target }) => {
    if (target.closest(".control").querySelector("[aria-pressed=true]")) stop();
    if (!touch?.undecided) move();
  });

  // A slider jumps to a finger at once. It counts when the finger lifts or moves sideways, and is
  // undone when the browser takes the finger for scrolling.
  element.addEventListener("pointerdown", ({ pointerType, target, x, y }) => {
    const onSlider = pointerType === "touch" && target.type === "range";
    touch = onSlider ? { x, y, before: setting(), undecided: true } : undefined;
  });
  element.addEventListener("pointermove", ({ x, y }) => {
    if (touch && Math.abs(x - touch.x) > 4 + Math.abs(y - touch.y)) touch.undecided = false;
  });
  for (const type of ["pointerup", "pointercancel"]) {
    element.addEventListener(type, () => {
      if (touch) type === "pointerup" ? move() : show(touch.before);
      touch = undefined;
    });
  }

  for (const { row, captions, get, set } of controls) {
    const button = row.querySelector("button"), last = captions.length - 1;
    let hasPlayed = false;
    button?.addEventListener("click", () => {
      const wasPlaying = button.getAttribute("aria-pressed") === "true";
      stop();
      if (wasPlaying) return;
      const playTo = (position) => {
        set(position);
        move();
        if (position === last) stop();
      };
      button.setAttribute("aria-pressed", true);
      timer = setInterval(() => playTo(get() + 1), Math.min(400, Math.max(40, 5000 / last)));
      playTo(hasPlayed ? (get() + 1) % captions.length : 0);
      hasPlayed = true;
    });
  }

  // The prose describes the starting frame, so that is the one to print.
  window.addEventListener("beforeprint", () => { stop(); chosen ??= setting(); show(start); });
  window.addEventListener("afterprint", () => { show(chosen); chosen = undefined; });

  const set = (positions) => {
    stop();
    show(positions);
  };
  return { element, controls, start, setting, set };

  function control(row) {
    const captions = JSON.parse(row.dataset.captions);
    const slider = row.querySelector("[type=range]");
    const get = () => Number((slider ?? row.querySelector(":checked")).value);
    const set = (position) => {
      if (slider) {
        slider.value = position;
        slider.setAttribute("aria-valuetext", captions[position]);
        row.querySelector("output").textContent = captions[position];
      } else row.querySelectorAll("input")[position].checked = true;
    };
    return { row, name: row.dataset.name, captions, get, set };
  }

  function unpack(base64) {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  }
}
