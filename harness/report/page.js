const linked = () => document.getElementById(decodeURIComponent(location.hash.slice(1)));

// A run that a link leads to is shown whatever the filters say, until they are changed.
function filter(section, exempt) {
  const runs = [...section.querySelectorAll(".run")];
  const chosen = [...section.querySelectorAll("select")].filter((select) => select.value);
  const words = section.querySelector("input").value.toLowerCase();
  for (const run of runs) {
    const facets = [...run.querySelectorAll(".facet")].map((facet) => facet.dataset);
    const fits = chosen.every(({ name, value }) => facets.some((one) => one.name === name && one.value === value));
    run.hidden = run !== exempt && (!fits || (words !== "" && !run.textContent.toLowerCase().includes(words)));
  }
  section.querySelector("output").value = `${runs.filter((run) => !run.hidden).length} of ${runs.length}`;
}

function refresh() {
  for (const section of document.querySelectorAll(".runs")) filter(section, linked()?.closest(".run"));
}

function follow() {
  refresh();
  const target = linked();
  const run = target?.closest(".run");
  if (!run) return;
  run.open = true;
  (target === run ? (run.querySelector(".flagged") ?? run) : target).scrollIntoView();
}

for (const section of document.querySelectorAll(".runs")) section.addEventListener("input", () => filter(section));
addEventListener("hashchange", follow);
// After Back, the browser refills the controls only once the page is shown, and fires no event for it.
// On a first visit it scrolls to the linked run itself, as late as that.
addEventListener("pageshow", ({ persisted }) => {
  const isFirst = !persisted && performance.getEntriesByType("navigation")[0]?.type === "navigate";
  setTimeout(isFirst ? follow : refresh);
});
// A link to the address that is already shown fires no `hashchange`.
addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && setTimeout(follow));
follow();
