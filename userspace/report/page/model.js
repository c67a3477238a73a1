/* exported Model, amountText, percentText, element, fitCanvas, isDark */
// One profile's stacks and their weights. Nothing here touches the page but the helpers at the end.
'use strict';

class Model {
  constructor(data, profile) {
    this.profile = profile;
    this.comparing = 'normalize' in data;
    this.labels = [];
    this.readPaths(data, this.readLabels(data));
    this.weigh(() => true);
  }

  // Frames that differ only in their line are one label.
  readLabels(data) {
    const known = new Map();
    const label = ([name, short, file, context]) => {
      const key = `${context}\n${file}\n${name}`;
      if (!known.has(key)) known.set(key, this.labels.push({ name, short, file, context }) - 1);
      return known.get(key);
    };
    return {
      frames: data.frames.map(label),
      roots: data.roots.map((names) => names.map((name) => label([name, name, '', 'group']))),
    };
  }

  // A path is a root and a stack, written out as labels from the outermost on.
  readPaths(data, { frames, roots }) {
    const { rows } = this.profile;
    const known = new Map();
    const steps = [];
    const stack = [];
    this.pathOfRow = new Int32Array(rows.length / 4).fill(-1);
    this.starts = [0];
    this.rootDepth = roots.length ? roots[0].length : 0;
    for (let i = 0; i < rows.length; i += 4) {
      if (!rows[i + 3]) continue;
      const key = rows[i + 1] * roots.length + rows[i];
      if (!known.has(key)) {
        known.set(key, this.starts.length - 1);
        steps.push(...roots[rows[i]]);
        let at = rows[i + 1];
        do {
          stack.push(frames[data.stacks[2 * at + 1]]);
          at -= data.stacks[2 * at];
        } while (at);
        while (stack.length) steps.push(stack.pop());
        this.starts.push(steps.length);
      }
      this.pathOfRow[i / 4] = known.get(key);
    }
    this.steps = Int32Array.from(steps);
    this.pathCount = this.starts.length - 1;
  }

  // Weights come in pairs, base and new. Without a comparison, all is new.
  weigh(keepsColumn) {
    const { rows, factors } = this.profile;
    this.weights = [new Float64Array(this.pathCount), new Float64Array(this.pathCount)];
    this.totals = [0, 0];
    this.pathOfRow.forEach((path, i) => {
      const column = rows[4 * i + 2];
      if (path < 0 || !keepsColumn(column)) return;
      const side = this.comparing ? column : 1;
      const weight = rows[4 * i + 3] * (this.comparing ? factors[side] : 1);
      this.weights[side][path] += weight;
      this.totals[side] += weight;
    });
  }

  totalsByColumn() {
    const { rows } = this.profile;
    const totals = [];
    for (let i = 0; i < rows.length; i += 4) {
      totals[rows[i + 2]] = (totals[rows[i + 2]] || 0) + rows[i + 3];
    }
    return totals;
  }

  root(inverted) {
    const paths = [];
    for (let path = 0; path < this.pathCount; path++) {
      if (this.weights[0][path] || this.weights[1][path]) paths.push(path);
    }
    return { label: null, depth: 0, paths, sums: this.totals, inverted };
  }

  // The tree is built only as far as it is looked at, which keeps 100,000 stacks quick.
  childrenOf(node) {
    if (node.children) return node.children;
    const children = new Map();
    const { depth, inverted } = node;
    for (const path of node.paths) {
      const start = this.starts[path];
      const end = this.starts[path + 1];
      if (depth >= end - start) continue;
      const label = this.steps[inverted ? end - 1 - depth : start + depth];
      if (!children.has(label)) {
        children.set(label, {
          label: this.labels[label], parent: node, depth: depth + 1, paths: [], sums: [0, 0], inverted,
        });
      }
      const child = children.get(label);
      child.paths.push(path);
      child.sums[0] += this.weights[0][path];
      child.sums[1] += this.weights[1][path];
    }
    const weight = (child) => child.sums[0] + child.sums[1];
    node.children = [...children.values()].sort((a, b) => weight(b) - weight(a));
    return node.children;
  }

  // Marks the labels that match, and returns the weight of the paths that hold one.
  search(matches, side) {
    let weight = 0;
    for (const label of this.labels) label.matches = Boolean(matches && matches(label.name));
    for (let path = 0; matches && path < this.pathCount; path++) {
      for (let i = this.starts[path]; i < this.starts[path + 1]; i++) {
        if (this.labels[this.steps[i]].matches) {
          weight += this.weights[side][path];
          break;
        }
      }
    }
    return weight;
  }

  functions() {
    const rows = this.labels.map((label) => ({ label, self: [0, 0], inclusive: [0, 0], last: -1 }));
    for (let path = 0; path < this.pathCount; path++) {
      const end = this.starts[path + 1];
      for (let i = this.starts[path] + this.rootDepth; i < end; i++) {
        const row = rows[this.steps[i]];
        for (let side = 0; side < 2; side++) {
          if (row.last !== path) row.inclusive[side] += this.weights[side][path];
          if (i === end - 1) row.self[side] += this.weights[side][path];
        }
        row.last = path;
      }
    }
    return rows.filter((row) => row.inclusive[0] || row.inclusive[1]);
  }
}

function percentText(part, whole) {
  return `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
}

function amountText(amount, unit) {
  if (unit === 'share') return percentText(amount, 1);
  const digits = { maximumSignificantDigits: 3 };
  if (unit === 'events') return amount.toLocaleString('en', amount < 100 ? digits : { maximumFractionDigits: 0 });
  const steps = unit === 'bytes' ? [[2 ** 40, 'TiB'], [2 ** 30, 'GiB'], [2 ** 20, 'MiB'], [1024, 'KiB'], [1, 'B']]
    : [[36e11, 'h'], [6e10, 'min'], [1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']];
  const [size, name] = steps.find(([each]) => amount >= each) || steps[steps.length - 1];
  return amount ? `${(amount / size).toLocaleString('en', digits)} ${name}` : '0';
}

// Names reach the page only through here and through canvas text, so they stay text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function isDark() {
  return matchMedia('(prefers-color-scheme: dark)').matches;
}

// Clears a canvas, and returns its context in CSS pixels.
function fitCanvas(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '12px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  return pen;
}
