// An explorer on the site: controls, and a picture that follows them without a kernel.
//
// The build has drawn a frame for every setting, and helpers/figures/prerendered.py
// has packed them into the page with the controls' markup. A control's `position` is
// the index of its stop, and a `setting` is the list of all the controls' positions.
// Frames share much of their SVG, so each is a list of indices into one list of
// `pieces`: first the background, with the axes, and then the layers of data.
//
// The explorer's element sends two events: "shown" for any new setting, and "moved" for
// one that came from its own controls. dock.js and settings.js listen for them.

// One row of an explorer: a slider, or a group of radio buttons.
class Control {
  constructor(row) {
    this.row = row;
    this.name = row.dataset.name;
    this.label = row.firstElementChild.textContent;
    this.captions = JSON.parse(row.dataset.captions);
    this.slider = row.querySelector("[type=range]");
    this.playButton = row.querySelector("button");
    this.hasPlayed = false;
  }

  get position() {
    const input = this.slider ?? this.row.querySelector(":checked");
    return Number(input.value);
  }

  set position(position) {
    if (this.slider) {
      this.slider.value = position;
      this.slider.setAttribute("aria-valuetext", this.caption);
      this.row.querySelector("output").textContent = this.caption;
    } else {
      this.row.querySelectorAll("input")[position].checked = true;
    }
  }

  get caption() {
    return this.captions[this.position];
  }
}

class Explorer {
  // Play takes about five seconds, unless that would drag each frame.
  static PLAY_MILLISECONDS = 5000;
  static SLOWEST_FRAME = 400;
  // A finger wobbles by this many pixels without meaning to move.
  static WOBBLE = 4;

  #pieces;
  #frames; // by setting, as in "3,0"
  #background; // the index of the one on show
  #playing; // the control that plays, if one does
  #timer;
  #touch; // where a finger landed on a slider, until we know what it means

  constructor(element) {
    this.element = element;
    this.place = element.parentElement; // stays in the text if the explorer docks
    const rows = [...element.querySelectorAll(".control")];
    this.controls = rows.map((row) => new Control(row));
    this.start = this.setting;
    this.#unpackFrames();
    this.#listenToControls();
    this.#listenToFingers();
    this.#printTheStart();
  }

  get setting() {
    return this.controls.map((control) => control.position);
  }

  show(setting) {
    this.controls.forEach((control, index) => (control.position = setting[index]));
    if (this.#frames) this.#paint(this.#frames[setting.join(",")]);
    this.element.dispatchEvent(new Event("shown"));
  }

  stopPlaying() {
    clearInterval(this.#timer);
    this.#playing?.playButton.setAttribute("aria-pressed", false);
    this.#playing = undefined;
  }

  // Until this is done, the picture is the starting frame, which the page itself holds.
  async #unpackFrames() {
    const base64 = this.element.querySelector("script").textContent;
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    const gunzip = new DecompressionStream("gzip");
    const stream = new Blob([bytes]).stream().pipeThrough(gunzip);
    [this.#pieces, this.#frames] = await new Response(stream).json();
    this.show(this.setting);
    this.element.dataset.ready = "";
  }

  // The background is most of the SVG and seldom changes, so it is left in place.
  #paint([background, ...layers]) {
    const picture = this.element.querySelector(".picture");
    if (background !== this.#background) {
      picture.innerHTML = `${this.#pieces[background]}<g></g></svg>`;
      this.#background = background;
    }
    const group = picture.firstChild.lastChild;
    group.innerHTML = layers.map((layer) => this.#pieces[layer]).join("");
  }

  #followControls() {
    this.show(this.setting);
    this.element.dispatchEvent(new Event("moved"));
  }

  #listenToControls() {
    for (const control of this.controls) {
      control.row.addEventListener("input", () => {
        if (control === this.#playing) this.stopPlaying();
        if (!this.#touch) this.#followControls();
      });
      control.playButton?.addEventListener("click", () => {
        if (control === this.#playing) this.stopPlaying();
        else this.#play(control);
      });
    }
    // Tab scrolls only the control into view, and the picture lies below it.
    this.element.addEventListener("keyup", ({ key }) => {
      if (key === "Tab") this.element.scrollIntoView({ block: "nearest" });
    });
  }

  // The first press plays from the first stop. Later ones go on from where it is.
  #play(control) {
    const last = control.captions.length - 1;
    const goTo = (position) => {
      control.position = position;
      this.#followControls();
      if (position === last) this.stopPlaying();
    };
    const share = Explorer.PLAY_MILLISECONDS / last;
    const interval = Math.min(share, Explorer.SLOWEST_FRAME);
    const goesOn = control.hasPlayed && control.position < last;

    this.stopPlaying();
    this.#playing = control;
    this.#timer = setInterval(() => goTo(control.position + 1), interval);
    control.hasPlayed = true;
    control.playButton.setAttribute("aria-pressed", true);
    goTo(goesOn ? control.position + 1 : 0);
  }

  // A slider jumps to a finger at once, even to one that only means to scroll the page.
  // The jump counts when the finger lifts or moves sideways. It is undone when the
  // browser takes the finger for scrolling, which it tells us by "pointercancel".
  #listenToFingers() {
    const accept = () => {
      this.#touch = undefined;
      this.#followControls();
    };
    this.element.addEventListener("pointerdown", ({ pointerType, target, x, y }) => {
      if (pointerType !== "touch" || target.type !== "range") return;
      this.#touch = { x, y, settingBefore: this.setting };
    });
    this.element.addEventListener("pointermove", ({ x, y }) => {
      if (!this.#touch) return;
      const sideways = Math.abs(x - this.#touch.x);
      const upOrDown = Math.abs(y - this.#touch.y);
      if (sideways > upOrDown + Explorer.WOBBLE) accept();
    });
    this.element.addEventListener("pointerup", () => {
      if (this.#touch) accept();
    });
    this.element.addEventListener("pointercancel", () => {
      if (this.#touch) this.show(this.#touch.settingBefore);
      this.#touch = undefined;
    });
  }

  // The prose describes the starting frame, so that is the one to print.
  #printTheStart() {
    let onScreen;
    window.addEventListener("beforeprint", () => {
      this.stopPlaying();
      onScreen ??= this.setting; // a print preview may send the event twice
      this.show(this.start);
    });
    window.addEventListener("afterprint", () => {
      this.show(onScreen);
      onScreen = undefined;
    });
  }
}
