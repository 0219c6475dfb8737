// What every page needs beyond its theme: folds, drawers, downloads and printing.
//
// A fold is a <details> of class "fold", which helpers/site/cells.py writes. The code
// of a cell may be in a <details> too, without that class. settings.js shares the
// first two functions. The others are independent steps, which the last lines run.

// Opens every <details> that hides the element.
function openFoldsAround(element) {
  const fold = element.closest("details");
  if (!fold) return;
  fold.open = true;
  openFoldsAround(fold.parentElement);
}

// MathJax has done its work once the page has loaded. Call this before then.
function formulasAreTypeset() {
  return new Promise((done) => window.addEventListener("load", done));
}

document.addEventListener("DOMContentLoaded", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];

  // A screen reader would list a dozen folds as "Proof" or "Show the code". So name a
  // proof after its statement, and any other fold after the heading above it.
  function nameFolds() {
    const HEADINGS = "h1, h2, h3";
    const STATEMENTS = ".proof:not(.argument) > .admonition-title";
    const timesUsed = new Map();
    let heading;
    let statement;
    for (const node of all(`article :is(${HEADINGS}, ${STATEMENTS}, summary)`)) {
      const text = node.textContent.trim();
      if (node.matches(HEADINGS)) {
        heading = text.replace(/#$/, ""); // the theme's link to the heading
        statement = heading;
      } else if (node.matches(STATEMENTS)) {
        statement = text;
      } else {
        const kind = node.matches(".fold > *") ? text : "Code";
        const name = `${kind}: ${kind === "Proof" ? statement : heading}`;
        const count = (timesUsed.get(name) ?? 0) + 1;
        timesUsed.set(name, count);
        node.setAttribute("aria-label", count > 1 ? `${name} (${count})` : name);
      }
    }
  }

  // An address may lead into a fold, or to the box that holds the fold and its id.
  function openFoldAtAddress() {
    const target = document.getElementById(location.hash.slice(1));
    if (!target) return;
    const box = target.closest(".compound");
    const fold = box?.querySelector(":scope > details.fold");
    if (!fold) return;
    openFoldsAround(fold);
    target.scrollIntoView();
  }

  // book.css fades the right edge of a formula, a table or code that is cut off there.
  async function markWhatIsCutOff() {
    const ROUNDING = 4; // pixels
    const mark = ({ target: box }) => {
      const cutOff = box.scrollWidth - box.scrollLeft - box.clientWidth;
      box.classList.toggle("more-to-the-right", cutOff > ROUNDING);
    };
    const resizes = new ResizeObserver((changes) => changes.forEach(mark));
    await formulasAreTypeset();
    for (const box of all("article :is(div.math mjx-container, table, pre)")) {
      resizes.observe(box);
      box.addEventListener("scroll", mark);
    }
  }

  // On a phone each sidebar is a drawer, which a hidden checkbox holds open.
  function shutDrawersOnChoice() {
    const shut = () => {
      for (const checkbox of all("input.sidebar-toggle")) checkbox.checked = false;
    };
    for (const link of all(".bd-sidebar-primary a, .bd-sidebar-secondary a")) {
      link.addEventListener("click", shut);
    }
  }

  // The theme follows the reader's place in the page's list of contents. If there is no
  // such list it follows every link instead, and throws at the address of a setting.
  function followOnlyTheContents() {
    if (document.querySelector(".bd-toc-nav")) return;
    document.body.removeAttribute("data-bs-spy");
  }

  // The theme's buttons cannot name the file that they save, so its address does.
  function nameDownloads() {
    for (const link of all("a[href^='data:'][href*=';name=']")) {
      link.download = link.href.match(/;name=([^;]*)/)[1];
    }
  }

  // Paper is light, and a reader cannot open a proof on it.
  function prepareForPrinting() {
    const root = document.documentElement;
    let onScreen;
    window.addEventListener("beforeprint", () => {
      // A print preview may send the event twice.
      onScreen ??= {
        theme: root.dataset.theme,
        shutFolds: all("details.algebra:not([open])"),
      };
      root.dataset.theme = "light";
      for (const fold of onScreen.shutFolds) fold.open = true;
    });
    window.addEventListener("afterprint", () => {
      root.dataset.theme = onScreen.theme;
      for (const fold of onScreen.shutFolds) fold.open = false;
      onScreen = undefined;
    });
  }

  nameFolds();
  openFoldAtAddress();
  window.addEventListener("hashchange", openFoldAtAddress);
  markWhatIsCutOff();
  shutDrawersOnChoice();
  followOnlyTheContents();
  nameDownloads();
  prepareForPrinting();
});
