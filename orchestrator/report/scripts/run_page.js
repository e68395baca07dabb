let signalLists = 0;

async function prepareRun(page, data) {
  const signals = await unpackSignals(data.signals);
  const root = page.querySelector(".player");
  root.append(document.getElementById("player").content.cloneNode(true));
  const stage = root.querySelector(".replay");
  stage.hidden = !data.scene;
  const replay = data.scene && new Replay(stage, data, signals);
  const player = new Player(root.querySelector(".transport"), data, (time) => {
    plots.setCursor(time);
    replay?.show(time);
  });
  const plots = new PlotGroup(root.querySelector(".plots"), {
    span: withRoom(...data.span),
    axisLabel: "s",
    events: data.events,
    onPick: (time) => player.jumpNear(time),
  });
  for (const panel of data.panels) {
    const lines = linesOf(panel, signals);
    if (lines.length) plots.add({ ...panel, lines });
  }
  root.querySelector(".zoom-reset").onclick = () => plots.zoom();
  offerSignals(root, signals, plots);
  player.open(data.opening ?? data.span[1]);
}

function offerSignals(root, signals, plots) {
  const [field, list] = [root.querySelector(".signal-name"), root.querySelector("datalist")];
  list.id = `signals-${++signalLists}`;
  list.append(...[...signals.keys()].map((name) => html("option", { value: name })));
  field.setAttribute("list", list.id);

  function add() {
    const typed = field.value.trim();
    const name = signals.has(typed) ? typed : [...signals.keys()].find((key) => key.toLowerCase() === typed.toLowerCase());
    field.setCustomValidity(name ? "" : WORDS.unknownSignal);
    if (!field.reportValidity()) return;
    const series = signals.get(name);
    const unit = OWN_UNITS.get(name) ?? series.unit;
    const title = ["", "1"].includes(unit) ? name : `${name} (${unit})`;
    const plot = plots.add({ title, lines: [{ label: "", series }] });
    const remove = html("button", { class: "screen-only", "aria-label": WORDS.remove }, "×");
    remove.onclick = () => plots.remove(plot);
    plot.caption.append(remove);
    field.value = "";
  }

  root.querySelector(".add-signal").onclick = add;
  field.onkeydown = (event) => event.key === "Enter" && add();
  field.oninput = () => field.setCustomValidity("");
}

document.getElementById("open-all")?.addEventListener("click", () => {
  const branches = [...document.querySelectorAll(".tree details")];
  const open = branches.some((branch) => !branch.open);
  for (const branch of branches) branch.open = open;
});

followRoutes(prepareRun);
