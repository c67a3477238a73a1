// work.js JOB SECONDS: as work.py.
'use strict';
const fs = require('fs');
const vm = require('vm');
const {Worker, isMainThread, workerData} = require('worker_threads');

let sum = 1;
let rounds = 0;

function cpuTime() {
  const {user, system} = process.cpuUsage();
  return (user + system) / 1e6;
}

function burn(seconds) {
  const start = cpuTime();
  for (; cpuTime() - start < seconds; rounds++) {
    for (let i = 0; i < 50000; i++) sum = sum * 31 ^ i;
  }
  return cpuTime() - start;
}

class Cart {
  sixty(seconds) { return burn(0.6 * seconds); }
  thirty(seconds) { return burn(0.3 * seconds); }
  static ten(seconds) { return burn(0.1 * seconds); }
}

function split(seconds) {
  const spent = {sixty: 0, thirty: 0, ten: 0};
  while (spent.sixty + spent.thirty + spent.ten < seconds) {
    spent.sixty += new Cart().sixty(0.05);
    spent.thirty += new Cart().thirty(0.05);
    spent.ten += Cart.ten(0.05);
  }
  return spent;
}

// JSON.stringify is C++, and sort is a builtin.
function callback(seconds) {
  JSON.stringify({toJSON() { [1, 2].sort(function compare() { return burn(seconds); }); }});
}

function* produce(seconds) { yield burn(seconds); }
function* delegate(seconds) { yield* produce(seconds); }
function generator(seconds) { [...delegate(seconds)]; }

async function handle(seconds) { burn(seconds); }
async function serve(seconds) { await null; await handle(seconds); }
function coroutine(seconds) { serve(seconds); }

// A script of over a megabyte, with a function that has no name on its first line and its last.
// The first of them is first seen while the collector moves its source.
function anonymous(seconds) {
  const each = '[0].forEach(() => { gc({type: "minor"}); burn(seconds); });';
  const filler = `// ${process.env.FILLER.repeat(30)}\r\n`.repeat(40000);
  const young = Array.from({length: 300000}, () => ({}));
  vm.compileFunction(`${each}\n${filler}${each}`, ['burn', 'seconds'], {filename: 'long.js'})(
    burn, seconds, young);
}

function inferred(seconds) {
  const shop = {orders: {}};
  shop.orders.settleAllAccounts = function () { burn(seconds); };
  shop.orders.settleAllAccounts();
}

function größe(seconds) { 合計(seconds); }
function 合計(seconds) { 𠀀(seconds); }
function 𠀀(seconds) { burn(seconds); }

function descend(left, seconds) { return left ? descend(left - 1, seconds) : burn(seconds); }
function deep(seconds) { descend(150, seconds); }

// For the benchmark: with Node's own, a stack of 30 different functions.
function layers(seconds) {
  let call = burn;
  for (let i = 0; i < 21; i++) {
    call = vm.compileFunction(`return function layer${i}(seconds) { inner(seconds); }`, ['inner'],
      {filename: `/srv/shop/layer${Math.floor(i / 5)}.js`})(call);
  }
  call(1);
  const [before, start] = [rounds, Date.now()];
  call(seconds);
  return {rate: 1e3 * (rounds - before) / (Date.now() - start)};
}

function first(seconds) { burn(seconds); }
function second(seconds) { burn(seconds); }

function threads(seconds) {
  new Worker(__filename, {workerData: seconds}).on('message', () => first(seconds));
}

const never = new Int32Array(new SharedArrayBuffer(4));
function nap() { Atomics.wait(never, 0, 0, 0.02); }
function often() { nap(); }
function seldom() { nap(); }

function naps(count) {
  for (let i = 0; i < 4 * count; i++) (i % 4 ? often : seldom)();
}

function make(number, body) {
  const digits = String(number).padStart(4, '0');
  return vm.runInThisContext(`(function made${digits}(sum) { ${body} })`, `file${digits}`);
}

function regenerate(count) {
  for (let i = 0; i < count; i++) {
    make(i, 'return process.ppid;')();
    if (i % 20 === 0) global.gc();
  }
}

// Function N runs while the thread has the name N, is optimized and undone, and is then collected.
function churn(seconds) {
  const start = cpuTime();
  for (let i = 1001; i < 10000 && cpuTime() - start < seconds; i++) {
    process.title = `job${i}`;
    const made = make(i, `for (let i = 0; i < 2000; i++) sum = [sum * 3 % 1001, {i}][0];
                          return sum;`);
    for (let round = 0; round < 100; round++) sum = made(round < 90 ? round : `${round}`);
    if (i % 8 === 0) global.gc();
  }
}

function collect(seconds) {
  const kept = Array.from({length: 300000}, () => []);
  while (cpuTime() < seconds) global.gc();
  sum += kept.length;
}

// (func (export "spin") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) 1)))))
function wasm(seconds) {
  const bytes = Buffer.from('0061736d0100000001050160017f0003020100070801047370696e00000a10010e0003' +
                            '40200041016b22000d000b0b', 'hex');
  const {spin} = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
  for (const start = cpuTime(); cpuTime() - start < seconds;) spin(5000000);
}

function sink(left) { return left ? sink(left - 1) : await_start(); }
function stuck(depth) { sink(depth); }

function await_start() {
  fs.writeSync(1, 'ready\n');
  fs.readSync(0, Buffer.alloc(1));
}

const jobs = {split, callback, generator, coroutine, anonymous, inferred, größe, deep, threads, naps,
  layers, regenerate, churn, collect, wasm, stuck};

if (isMainThread) {
  if (process.env.WAIT) await_start();
  const result = jobs[process.argv[2]](Number(process.argv[3]));
  fs.writeSync(1, `${JSON.stringify(result || {})}\n`);
} else {
  second(workerData);
  require('worker_threads').parentPort.postMessage(0);
}
