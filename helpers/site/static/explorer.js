// Shows the frame that matches an explorer's controls. helpers/explorers.py writes the markup.
document.addEventListener("DOMContentLoaded", () => {
  for (const explorer of document.querySelectorAll(".explorer")) {
    const frames = JSON.parse(explorer.querySelector("script").textContent);
    const controls = [...explorer.querySelectorAll("input, select")];
    const positions = () => controls.map((control) => control.value);
    const show = (values = positions()) => {
      controls.forEach((control, index) => {
        control.value = values[index];
        if (!control.dataset.labels) return;
        const label = JSON.parse(control.dataset.labels)[control.value];
        control.nextElementSibling.textContent = label;
        control.setAttribute("aria-valuetext", label);
      });
      explorer.querySelector("img").src = frames[values.join()];
    };
    const start = positions();
    let chosen = start;
    show();
    explorer.addEventListener("input", () => show((chosen = positions())));
    // The prose describes the starting frame, so that is the one to print.
    window.addEventListener("beforeprint", () => show(start));
    window.addEventListener("afterprint", () => show(chosen));
  }
});
