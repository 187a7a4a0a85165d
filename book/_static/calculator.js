// The risk calculator. It reads the saved model (docs/model-format.md) from the page itself.
(() => {
  const SVG = "http://www.w3.org/2000/svg";
  const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
  // 1,234 is open to two readings anywhere. So is 1.234, for a reader who writes decimal commas.
  const COMMA_READER = navigator.languages.some((language) => (0.5).toLocaleString(language).includes(","));
  const TWO_READINGS = new RegExp(`^[+-]?[1-9]\\d{0,2}[,${COMMA_READER ? "." : ""}]\\d{3}$`);
  const PENALISED = "the data set no limit to the effect of this value, as when a group has no events. The risk rests on Firth's penalty, and is very uncertain.";

  function terms(predictor, value) {
    if (predictor.type === "category") return predictor.levels.slice(1).map((level) => +(level === value));
    const x = predictor.log_shift === null ? value : Math.log(value + predictor.log_shift);
    const knots = predictor.knots;
    const [last, previous] = [knots.at(-1), knots.at(-2)];
    const cube = (knot) => Math.max(x - knot, 0) ** 3;
    const bends = knots.slice(0, -2).map((knot) => {
      const share = (last - knot) / (last - previous);
      return (cube(knot) - cube(previous) * share + cube(last) * (share - 1)) / (last - knots[0]) ** 2;
    });
    return [x, ...bends];
  }

  // The last horizon before the first that patients of this kind were not followed to.
  function lastSupported(model, patient) {
    const values = new Map([...patient].map(([{ name }, value]) => [name, value]));
    const meets = ([name, { levels, above = -Infinity, at_most = Infinity }]) =>
      levels ? levels.includes(values.get(name)) : values.get(name) > above && values.get(name) <= at_most;
    const limits = (model.short_follow_up ?? []).filter(({ where }) => Object.entries(where).every(meets));
    return Math.min(...limits.map(({ horizon }) => Math.max(0, ...model.horizons.filter((each) => each < horizon))));
  }

  // The cumulative incidence at each of model.times that such patients were followed to.
  function curve(model, patient) {
    const z = model.predictors.flatMap((each) => terms(each, patient.get(each)));
    const stratum = model.strata.reduce((code, each) => code * each.levels.length + each.levels.indexOf(patient.get(each)), 0);
    const end = Math.min(model.follow_up?.[stratum] ?? Infinity, lastSupported(model, patient));
    const followed = model.times.filter((time) => time <= end);
    const relative = model.causes.map((cause) =>
      Math.exp(Math.min(300, z.reduce((sum, x, j) => sum + (x - cause.centre[j]) * cause.coefficients[j], 0))));
    let [free, risk] = [1, 0];
    return followed.map((_, k) => {
      const steps = model.causes.map(({ baseline }, c) => relative[c] * (baseline[stratum][k] - (baseline[stratum][k - 1] ?? 0)));
      const hazard = steps.reduce((a, b) => a + b);
      const failing = -free * Math.expm1(-hazard);
      free -= failing;
      return (risk += hazard ? (failing * steps[0]) / hazard : hazard);
    });
  }

  function add(parent, tag, attributes = {}, text = "") {
    const drawn = tag === "svg" || parent.namespaceURI === SVG;
    const element = drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  // What was typed, as { value } or as the { problem } that rules out a risk.
  function readNumber(predictor, typed) {
    const text = typed.normalize("NFKC").replace("−", "-").trim();
    if (!text) return { problem: "enter a number." };
    if (TWO_READINGS.test(text)) {
      return { problem: `${text} can be read in two ways. Type ${text.replace(/[.,]/, "")}, or ${text}0 for the decimal.` };
    }
    if (!NUMBER.test(text)) return { problem: "enter one number, with no unit, < or >, or thousands separator." };
    const value = Number(text.replace(",", "."));
    const [least, most] = predictor.accepts ?? predictor.range;
    if (value < least || value > most) {
      return { value, problem: `${text} is outside the range that the model takes, ${least} to ${most}.` };
    }
    return terms(predictor, value).every(Number.isFinite) ? { value } : { value, problem: `${text} has no logarithm.` };
  }

  // A field is its control, and a function that reads it.
  function menu(label, predictor) {
    const choices = predictor.choices ?? predictor.levels.map((level) => [level, level]);
    const control = add(label, "select", { name: predictor.name });
    control.classList.toggle("wide", choices.some(([words]) => words.length > 7));
    for (const [words, value] of choices) add(control, "option", { value }, words).selected = value === predictor.fill;
    return { control, read: () => ({ value: choices[control.selectedIndex][1] }) };
  }

  // A text box, since a number box drops the characters that it dislikes and turns with the wheel.
  function box(label, predictor) {
    const [low, high] = predictor.range;
    // A phone's decimal keypad may have no minus sign.
    const control = add(label, "input", { type: "text", inputmode: low < 0 ? "text" : "decimal", name: predictor.name });
    const read = () => readNumber(predictor, control.value);
    const write = (value) => (control.value = TWO_READINGS.test(value) ? `${value}0` : value);
    write(Math.min(Math.max(+predictor.fill.toPrecision(4), low), high));
    add(label, "small", {}, `Fitted on ${low} to ${high}` + (predictor.per !== 1 ? `; arrow keys move by ${predictor.per}` : ""));
    control.addEventListener("keydown", (event) => {
      const moved = read().value + { ArrowUp: 1, ArrowDown: -1 }[event.key] * predictor.per;
      if (!Number.isFinite(moved)) return;
      event.preventDefault();
      write(+moved.toPrecision(12));
      control.dispatchEvent(new Event("input", { bubbles: true }));
    });
    return { control, read };
  }

  function field(form, predictor) {
    const label = add(form, "label");
    add(label, "span", {}, predictor.label);
    return predictor.choices || predictor.levels ? menu(label, predictor) : box(label, predictor);
  }

  function percent(risk) {
    if (risk < 0.001) return "under 0.1%";
    return risk > 0.999 ? "over 99.9%" : `${(100 * risk).toFixed(1)}%`;
  }

  function state(words, model, risks) {
    for (const horizon of model.horizons) {
      const risk = risks[model.times.indexOf(horizon)];
      const unit = horizon === 1 ? model.time_unit.replace(/s$/, "") : model.time_unit;
      const when = `by ${horizon} ${unit}${model.landmark ? " after the landmark" : ""}`;
      if (risk === undefined) {
        add(words, "p", { class: "caution" }, `No risk is given ${when}: too few patients like this one were followed for so long.`);
      } else {
        add(add(words, "p", {}, `Risk of ${model.event} ${when}: `), "strong", { "data-risk": risk }, percent(risk));
      }
    }
  }

  function draw(plot, model, risks) {
    const top = [0.02, 0.04, 0.1, 0.2, 0.4, 1].find((limit) => risks.at(-1) <= limit) ?? 1;
    const end = model.times.at(-1);
    const x = (time) => 46 + (270 * time) / end;
    const y = (risk) => 170 - (160 * risk) / top;
    for (const risk of [0, top / 2, top]) {
      add(plot, "line", { x1: x(0), x2: x(end), y1: y(risk), y2: y(risk) });
      add(plot, "text", { x: 40, y: y(risk) + 4, "text-anchor": "end" }, `${Math.round(100 * risk)}%`);
    }
    add(plot, "polyline", { points: risks.map((risk, k) => `${x(model.times[k])},${y(risk)}`).join(" ") });
    for (const time of [0, ...model.horizons]) {
      add(plot, "text", { x: x(time), y: 187, "text-anchor": "middle" }, time);
      const risk = risks[model.times.indexOf(time)];
      if (time && risk !== undefined) add(plot, "circle", { cx: x(time), cy: y(risk), r: 4 });
    }
    add(plot, "text", { x: x(end / 2), y: 205, "text-anchor": "middle" }, `Time${model.landmark ? " from the landmark" : ""} (${model.time_unit})`);
  }

  function start(root) {
    const model = JSON.parse(root.dataset.model);
    root.replaceChildren();
    // Without autocomplete="off", Back refills the fields from history and tells no script.
    const form = add(root, "form", { "aria-label": "Patient profile", autocomplete: "off" });
    const fields = new Map([...model.predictors, ...model.strata].map((each) => [each, field(form, each)]));
    const answer = add(root, "div", { class: "answer" });
    if (root.dataset.note) add(answer, "p", { class: "caution" }, root.dataset.note);
    const words = add(answer, "div", { role: "status" });
    const plot = add(answer, "svg", { viewBox: "0 0 340 212", role: "img", "aria-label": `Predicted risk of ${model.event} over time` });

    function update() {
      words.replaceChildren();
      plot.replaceChildren();
      const patient = new Map();
      for (const [predictor, { control, read }] of fields) {
        const { value, problem } = read();
        control.setAttribute("aria-invalid", Boolean(problem));
        if (problem) add(words, "p", { class: "caution" }, `${predictor.label}: ${problem}`);
        else patient.set(predictor, value);
      }
      if (patient.size < fields.size) return;
      const risks = curve(model, patient);
      state(words, model, risks);
      for (const [{ name, label }, value] of patient) {
        const marked = Object.entries(model.penalised ?? {}).find(([each]) => each === name);
        if (marked && (marked[1]?.includes(value) ?? true)) add(words, "p", { class: "caution" }, `${label}: ${PENALISED}`);
      }
      if (risks.length > 1) draw(plot, model, risks);
    }

    form.addEventListener("input", update);
    form.addEventListener("submit", (event) => event.preventDefault());
    update();
  }

  document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".calculator").forEach(start));
})();
