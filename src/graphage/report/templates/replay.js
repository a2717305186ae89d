// Replays the growth on a canvas. Returns a function that rings the nodes whose labels pass a test.
function setUpReplay(drawing) {
  const [replay, slider, play, moment, scale, tip] =
    ["replay", "slider", "play", "moment", "scale", "tip"].map((id) => document.getElementById(id));
  const canvas = replay.querySelector("canvas");
  const pen = canvas.getContext("2d");
  const { source, target, present, earliest, firstEdge, labels } = drawing;
  const newestFirst = labels.map((_, node) => node).sort((a, b) => firstEdge[b] - firstEdge[a]);
  // Tied edges have no order, so the slider stops only where a tie ends.
  const stops = present.flatMap((count, edge) => (count === present[edge + 1] ? [] : [edge + 1]));
  const colour = (edge) => drawing.colours[Math.round(drawing.shade[edge] * (drawing.colours.length - 1))];
  const openSides = new Map(drawing.named);
  let unit = 1, shown = 0, ringed = [], frame = null;
  const x = (node) => (1.08 + drawing.x[node]) * unit;
  const y = (node) => (1.08 - drawing.y[node]) * unit;

  function circle(node, radius) {
    pen.beginPath();
    pen.arc(x(node), y(node), radius, 0, 2 * Math.PI);
  }

  function drawEdge(edge, style) {
    pen.strokeStyle = style;
    pen.lineWidth = drawing.width[edge] * unit;
    if (source[edge] === target[edge]) {
      pen.lineWidth /= 2;
      circle(source[edge], 1.7 * drawing.radius[source[edge]] * unit);
    } else {
      pen.beginPath();
      pen.moveTo(x(source[edge]), y(source[edge]));
      pen.lineTo(x(target[edge]), y(target[edge]));
    }
    pen.stroke();
  }

  // Each name goes on its node's most open side where it covers no earlier name, if any.
  function drawNames(nodes) {
    const size = unit < 220 ? 10 : 12, taken = [];
    Object.assign(pen, { font: `${size}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle" });
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 3, lineJoin: "round" });
    for (const node of nodes) {
      const letters = [...labels[node]];
      const name = letters.length > 18 ? [...letters.slice(0, 9), "…", ...letters.slice(-8)].join("") : labels[node];
      const half = pen.measureText(name).width / 2, away = drawing.radius[node] * unit + 3;
      const spot = (openSides.get(node) ?? [[0, 1], [0, -1]])
        .map(([across, up]) => ({
          middle: Math.min(Math.max(x(node) + across * (away + half), half), 2.16 * unit - half),
          level: y(node) - up * (away + size / 2),
          half,
        }))
        .find(({ middle, level }) => taken.every((box) =>
          Math.abs(box.middle - middle) > box.half + half || Math.abs(box.level - level) > size));
      if (!spot) continue;
      taken.push(spot);
      const { middle, level } = spot;
      if (nodes.size <= 12) {
        pen.fillStyle = "#fffffff0";
        pen.fillRect(middle - half - 2, level - size / 2 - 1, 2 * half + 4, size + 1);
      } else {
        pen.strokeText(name, middle, level);
      }
      pen.fillStyle = "#1f2530";
      pen.fillText(name, middle, level);
    }
  }

  function draw() {
    const side = canvas.clientWidth;
    canvas.width = canvas.height = Math.round(side * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineCap = "round";
    unit = side / 2.16;
    shown = stops[slider.value - 1];
    const count = present[shown - 1];
    for (let edge = shown; earliest && edge < source.length; edge++) {
      if (earliest[edge] < count) drawEdge(edge, "#dfe2e8");
    }
    for (let edge = shown - 1; edge >= 0; edge--) drawEdge(edge, colour(edge));
    const isThere = (node) => firstEdge[node] < shown;
    for (const node of newestFirst.filter(isThere)) {
      circle(node, drawing.radius[node] * unit);
      Object.assign(pen, { fillStyle: colour(firstEdge[node]), strokeStyle: "#fff" });
      pen.lineWidth = 0.2 * drawing.radius[node] * unit;
      pen.fill();
      pen.stroke();
    }
    Object.assign(pen, { strokeStyle: "#0090e0", lineWidth: 2.5 });
    for (const node of ringed) {
      circle(node, drawing.radius[node] * unit + 4);
      pen.stroke();
    }
    drawNames(new Set([...ringed, ...[...openSides.keys()].filter(isThere)]));
    const when = drawing.time ? `, to about ${drawing.time[shown - 1]}` : "";
    const [part, whole] = [count, drawing.total].map((number) => number.toLocaleString("en"));
    moment.textContent = count < drawing.total ? `The first ${part} of ${whole} edges${when}` : `All ${whole} edges${when}`;
    slider.setAttribute("aria-valuetext", moment.textContent);
  }

  function stop() {
    cancelAnimationFrame(frame);
    frame = null;
    play.textContent = "Play";
  }

  play.addEventListener("click", () => {
    if (frame !== null) return stop();
    const from = +slider.value < stops.length ? +slider.value : 1, began = performance.now();
    const advance = (now) => {
      slider.value = from + Math.floor((Math.max(now - began, 0) / 8000) * stops.length);
      draw();
      if (+slider.value < stops.length) frame = requestAnimationFrame(advance);
      else stop();
    };
    play.textContent = "Pause";
    advance(began);
  });
  slider.addEventListener("input", () => { stop(); draw(); });
  canvas.addEventListener("pointerleave", () => { tip.hidden = true; });
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    let nearest = null, least = 12;
    for (const node of newestFirst) {
      const distance = Math.hypot(x(node) - offsetX, y(node) - offsetY);
      if (firstEdge[node] < shown && distance <= least) [nearest, least] = [node, distance];
    }
    tip.hidden = nearest === null;
    if (tip.hidden) return;
    tip.textContent = labels[nearest];
    tip.style.left = `${Math.min(offsetX + 12, 0.6 * canvas.clientWidth)}px`;
    tip.style.top = `${offsetY + 12}px`;
  });

  scale.style.background = `linear-gradient(to right, ${drawing.colours.join()})`;
  for (const [shade, name] of drawing.marks) {
    const mark = scale.appendChild(document.createElement("span"));
    mark.textContent = name;
    mark.style.left = `${100 * shade}%`;
  }
  slider.max = stops.length;
  slider.value = stops.length;
  replay.previousElementSibling.hidden = true;
  replay.hidden = false;
  document.getElementById("doubt").hidden = !earliest;
  addEventListener("resize", draw);
  draw();

  return (matches) => {
    const found = newestFirst.filter((node) => matches(labels[node]));
    ringed = found.length <= 20 ? found : [];
    draw();
  };
}
