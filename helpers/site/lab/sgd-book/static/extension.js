// The JupyterLab extension of How SGD Converges.
//
// A chapter hides long algebra, referee's checks and solutions in folds. A fold is a
// collapsed heading with one of the tags below, and the cells up to the next heading
// (see "Folds" in CONTRIBUTING.md). The cursor is JupyterLab's active cell. This file
// adds five things to JupyterLab:
//
//   openFoldAround  A fold opens when the cursor enters it, as it does for a link.
//   stepOverFold    Shift+Enter runs a shut fold, and leaves it shut.
//   showFailure     A cell that fails is shown. A shut solution gets a notice instead.
//   unnumberProofs  A proof is titled "Proof", as on the site.
//   followSetting   A link such as other.ipynb#set?step=5 sets that page's explorer.
//
// Each listens to a signal or to the page, and none replaces a method of JupyterLab's.
// The extension is installed for the whole environment, so the first four act only
// where `isChapter` holds. There is no build step: edit this file, and reload a window
// of `sgd-book lab`. The tests are in tests/browser/test_lab.py.
//
// In JupyterLab's words, a `panel` is a tab, its `content` is the `notebook`, and the
// notebook's `widgets` are its cells. An explorer is the book's figure with sliders.
(() => {
  // The series of the version that pyproject.toml pins. On any other we do nothing.
  const TESTED_SERIES = "4.7.";
  const FOLD_TAGS = ["algebra", "referee", "solution"];
  // A Markdown heading, which may follow a MyST label such as (sec-noise)=.
  const HEADING = /^(\(.*\)=\n)?#+ /;
  const IMPORTS_HELPERS = /^(import|from) helpers\b/m;
  const SETTING_PREFIX = "#set?";
  const NOTICE_MILLISECONDS = 15000; // long enough to read the notice

  // `activate` sets both.
  let app;
  let NotebookActions;

  // ---- Cells and folds ----

  const sourceOf = (cell) => cell.model.sharedModel.getSource();
  const tagsOf = (cell) => cell.model.getMetadata("tags") ?? [];

  // The output that says why this cell failed, if it did.
  function errorOf(cell) {
    const outputs = cell.model.outputs?.toJSON() ?? []; // only code cells have any
    return outputs.find((output) => output.output_type === "error");
  }

  function isHeading(cell) {
    return cell.model.type === "markdown" && HEADING.test(sourceOf(cell));
  }

  function isFold(cell) {
    return isHeading(cell) && tagsOf(cell).some((tag) => FOLD_TAGS.includes(tag));
  }

  function isShutFold(cell) {
    return isFold(cell) && cell.headingCollapsed;
  }

  // Neither sign is enough alone: other courses tag their solutions, and other
  // projects have a module named helpers.
  function isChapter(notebook) {
    const cells = notebook.widgets;
    const importsHelpers = (cell) => IMPORTS_HELPERS.test(sourceOf(cell));
    return cells.some(isFold) && cells.some(importsHelpers);
  }

  // The heading of the shut fold that hides this cell, if there is one.
  function foldThatHides(notebook, cell) {
    const index = notebook.widgets.indexOf(cell);
    const heading = notebook.widgets.slice(0, index + 1).findLast(isHeading);
    if (heading && heading !== cell && isShutFold(heading)) return heading;
  }

  // The hidden cells between a shut fold's heading and the next visible cell.
  // A fold that ends the notebook gives none, because there is no cell to step to.
  function cellsToStepOver(notebook, heading) {
    const below = notebook.widgets.slice(notebook.widgets.indexOf(heading) + 1);
    const count = below.findIndex((cell) => !cell.isHidden);
    return count < 0 ? [] : below.slice(0, count);
  }

  // Opens the fold that hides this cell, whose cells appear a moment later.
  // JupyterLab itself opens a fold that the cursor enters, but only in a notebook that
  // the reader has left and come back to.
  function openFoldAround(notebook, cell) {
    const fold = foldThatHides(notebook, cell);
    if (fold) fold.headingCollapsed = false;
  }

  function nextPaint() {
    return new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  }

  // `alignment` is where the cell lands in the window: "center" or "end".
  async function scrollTo(cell, alignment) {
    await nextPaint(); // a fold may have just opened or shut
    cell.node.scrollIntoView({ block: alignment });
  }

  // ---- Running cells ----

  // Shift+Enter, or the Run button, does two things in one go: it runs the heading,
  // which calls this function, and it moves the cursor down, which opens the fold.
  // We look at the fold between the two, and shut it again before it is painted.
  // Every cell that is run comes here, so `cell` need not be a heading.
  async function stepOverFold(panel, cell) {
    const notebook = panel.content;
    if (!isShutFold(cell)) return;
    const heading = cell;
    const hidden = cellsToStepOver(notebook, heading);
    await Promise.resolve(); // let JupyterLab finish its step, and move the cursor
    const cursorEnteredFold = notebook.activeCell === hidden[0];
    if (!cursorEnteredFold) return; // as after Ctrl+Enter, which leaves it in place
    notebook.activeCellIndex += hidden.length;
    heading.headingCollapsed = true;
    NotebookActions.runCells(notebook, hidden, panel.sessionContext);
    await scrollTo(notebook.activeCell, "center");
  }

  // Run All stops at a cell that fails, and in a shut fold it would stop in silence.
  async function showFailure(notebook, cell) {
    const error = errorOf(cell);
    if (!error) return;
    await cell.ready; // a long chapter may run faster than JupyterLab lays it out
    const fold = foldThatHides(notebook, cell);
    if (fold && tagsOf(fold).includes("solution")) {
      reportFailedSolution(error);
      await scrollTo(fold, "center");
    } else {
      openFoldAround(notebook, cell);
      // A traceback ends with the error's message, such as a failed check's claim.
      await scrollTo(cell, "end");
    }
  }

  // Only the error's name is given, because its message may give the answer away.
  function reportFailedSolution(error) {
    app.commands.execute("apputils:notify", {
      type: "warning",
      message:
        `The run stopped at ${error.ename} in a solution, which stays shut. ` +
        "Restart the kernel and Run All, or open it to see why.",
      options: { autoClose: NOTICE_MILLISECONDS },
    });
  }

  // ---- Proofs ----

  // jupyterlab-myst counts proofs by themselves, so "Proof 1" could follow
  // "Theorem 2". It writes a title as three text nodes: the kind, a space, the number.
  function unnumberProofs(notebook) {
    for (const title of notebook.node.querySelectorAll(".myst-proof-title > *")) {
      const [kind, , number] = title.childNodes;
      if (kind?.data === "Proof" && number?.data) number.data = "";
    }
  }

  // Calls back whenever an element within the notebook is added or removed.
  function watch(notebook, callback) {
    const observer = new MutationObserver(callback);
    observer.observe(notebook.node, { childList: true, subtree: true });
    return observer;
  }

  // ---- Links to a setting of another page's explorer ----

  let linkObserver; // waits for the explorer of the link that was followed last

  // An explorer takes a setting, such as "step=5&explorer=2", through a hidden text
  // box (see helpers/figures/live.py). The box exists only once its cell has run.
  function followSetting(notebook, setting) {
    // A link counts the page's explorers from 1.
    const number = new URLSearchParams(setting).get("explorer") ?? 1;
    const deliver = () => {
      const boxes = notebook.node.querySelectorAll(".explorer-request input");
      const box = boxes[number - 1];
      if (!box) return;
      linkObserver.disconnect();
      box.value = setting;
      box.dispatchEvent(new Event("change", { bubbles: true }));
      box.closest(".explorer").scrollIntoView({ block: "nearest" });
    };
    linkObserver?.disconnect();
    linkObserver = watch(notebook, deliver);
    deliver();
  }

  // ---- Listening to JupyterLab ----

  // `panels` is JupyterLab's list of the notebooks that are open.
  function activate(application, panels, actions) {
    if (!application.version.startsWith(TESTED_SERIES)) {
      console.warn(`sgd-book is off: it knows only JupyterLab ${TESTED_SERIES}x.`);
      return;
    }
    app = application;
    NotebookActions = actions;

    NotebookActions.executed.connect((_, { notebook, cell }) => {
      const panel = panels.find((panel) => panel.content === notebook);
      if (!panel || !isChapter(notebook)) return;
      stepOverFold(panel, cell);
      showFailure(notebook, cell);
    });

    panels.widgetAdded.connect(async (_, panel) => {
      await panel.context.ready; // until then it has no cells
      const notebook = panel.content;
      if (!isChapter(notebook)) return;
      notebook.activeCellChanged.connect(openFoldAround);
      watch(notebook, () => unnumberProofs(notebook));
    });

    // JupyterLab follows a link to a file by this command.
    app.commands.commandExecuted.connect(async (_, { id, args, result }) => {
      if (id !== "rendermime:handle-local-link") return;
      const fragment = args.id;
      if (!fragment?.startsWith(SETTING_PREFIX)) return;
      const setting = fragment.slice(SETTING_PREFIX.length);
      await result; // the file is open now
      const panel = panels.find((panel) => panel.context.path === args.path);
      if (panel) followSetting(panel.content, setting);
    });
  }

  // ---- Being loaded ----

  // JupyterLab expects what its bundler would have made of this file: a "module
  // federation" container, under the name that package.json gives.
  // It calls `init` with its own packages, as packages[name][version].
  // It then calls `get`, for a function that returns our module.
  // If either throws, JupyterLab starts without us.
  let packages;
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["sgd-book"] = {
    init(shared) {
      packages = shared;
    },
    async get() {
      const [onlyVersion] = Object.values(packages["@jupyterlab/notebook"]);
      const load = await onlyVersion.get();
      const { INotebookTracker, NotebookActions: actions } = load();
      const plugin = {
        id: "sgd-book:folds",
        autoStart: true,
        requires: [INotebookTracker],
        activate: (application, panels) => activate(application, panels, actions),
      };
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();
