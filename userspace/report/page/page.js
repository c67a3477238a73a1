/* global Model, Flame, Timeline, FunctionTable, amountText, percentText, element, isDark, labelColour, changeColour */
// Ties the controls to the three views.
'use strict';

const $ = (id) => document.getElementById(id);
const data = JSON.parse($('data').textContent);
const models = [];
let model;

const look = {
  get side() {
    return Number($('widths').value);
  },
  amount(value) {
    const text = amountText(value, data.normalize === 'share' ? 'share' : model.profile.unit);
    return data.normalize === 'time' && value ? `${text}/s` : text;
  },
  delta([base, next]) {
    return `${next > base ? '+' : next < base ? '−' : ''}${look.amount(Math.abs(next - base))}`;
  },
  colour({ label, sums: [base, next] }) {
    if (label && label.matches) return isDark() ? '#a0309f' : '#f08cee';
    if (model.comparing) return changeColour((next - base) / (Math.max(base, next) || 1));
    return labelColour(label, $('colour').value);
  },
  describe({ label, sums }) {
    const figures = model.comparing
      ? `${look.amount(sums[0])} → ${look.amount(sums[1])} (${look.delta(sums)})`
      : `${percentText(sums[1], model.totals[1])}, ${look.amount(sums[1])}`;
    const place = label && label.file ? ` in ${label.file} (${label.context})` : '';
    $('detail').textContent = `${figures}: ${label ? label.name : 'all'}${place}`;
  },
  choose(label) {
    $('search').value = `/^${label.name.replace(/[^\w ]/g, '\\$&')}$/`;
    search();
    $('flame').focus();
  },
};

const flame = new Flame($('flame'), look);
const table = new FunctionTable($('functions'), $('more'), look);
const timeline = new Timeline(data, { canvas: $('timeline'), from: $('from'), to: $('to') }, showRange);

function matcherOf(text) {
  const pattern = /^\/(.+)\/$/.exec(text);
  if (!pattern) return text && ((name) => name.toLowerCase().includes(text.toLowerCase()));
  const regex = new RegExp(pattern[1]);
  return (name) => regex.test(name);
}

function search() {
  let matches;
  try {
    matches = matcherOf($('search').value.trim());
  } catch (error) {
    $('matched').value = error.message;
    return;
  }
  const weight = model.search(matches, look.side);
  $('matched').value = matches ? `${percentText(weight, model.totals[look.side])} match` : '';
  table.filter(Boolean(matches));
  flame.paint();
}

function showLegend() {
  const contexts = [...new Set(model.labels.filter((label) => label.file).map((label) => label.context))];
  const entries = model.comparing ? [['more', changeColour(1)], ['less', changeColour(-1)]]
    : contexts.map((context) => [context, labelColour({ context, name: '' })]);
  $('legend').hidden = !model.comparing && $('colour').value !== 'context';
  $('legend').replaceChildren(...entries.map(([name, colour]) => element('span', { style: `background: ${colour}` }, name)));
}

function showRange() {
  const columns = timeline.columns();
  if (!model.comparing) model.weigh((column) => columns.has(column));
  $('selected').value = `${look.amount(model.totals[1])} selected`;
  flame.show(model, $('invert').checked);
  table.show(model);
  search();
}

function showProfile() {
  const index = $('profile').selectedIndex;
  model = models[index] = models[index] || new Model(data, data.profiles[index]);
  document.title = `aggprof: ${model.profile.name}`;
  $('notes').textContent = model.profile.notes;
  if (!model.comparing) timeline.show(model);
  showLegend();
  showRange();
}

function repaint() {
  showLegend();
  timeline.paint();
  flame.layOut();
  flame.paint();
}

function takeKey(event) {
  const typing = event.target === $('search') || event.target.tagName === 'SELECT';
  if (event.ctrlKey || event.metaKey || event.altKey || typing) return;
  if (event.key === '/') $('search').focus();
  else if (event.key === 'i') $('invert').click();
  else if (event.key === 'Escape') $('reset').click();
  else return;
  event.preventDefault();
}

function start() {
  document.body.classList.toggle('comparing', 'normalize' in data);
  $('times').hidden = timeline.steps.length < 2;
  $('profile').append(...data.profiles.map((profile) => element('option', {}, profile.name)));
  $('profile').onchange = showProfile;
  $('search').oninput = search;
  $('invert').onchange = $('widths').onchange = showRange;
  $('colour').onchange = window.onresize = matchMedia('(prefers-color-scheme: dark)').onchange = repaint;
  $('whole').onclick = () => timeline.selectAll();
  $('reset').onclick = () => flame.zoomTo(flame.root);
  document.onkeydown = takeKey;
  showProfile();
}

if (data.profiles.length) {
  start();
} else {
  document.querySelector('main').hidden = true;
  $('notes').textContent = 'There is no data.';
}
