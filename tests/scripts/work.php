<?php
// work.php JOB SECONDS: as work.py.

function cpu_time()
{
    $usage = getrusage();
    return $usage["ru_utime.tv_sec"] + $usage["ru_stime.tv_sec"] +
        ($usage["ru_utime.tv_usec"] + $usage["ru_stime.tv_usec"]) / 1e6;
}

function burn($seconds)
{
    for ($start = cpu_time(); cpu_time() - $start < $seconds;)
        for ($i = 0, $sum = 1; $i < 50000; $i++)
            $sum = ($sum * 31 + $i) & 0xffff;
    return cpu_time() - $start;
}

class Cart
{
    function sixty($seconds) { return burn(0.6 * $seconds); }
    function thirty($seconds) { return burn(0.3 * $seconds); }
    static function ten($seconds) { return burn(0.1 * $seconds); }
}

function split($seconds)
{
    $spent = ["sixty" => 0, "thirty" => 0, "ten" => 0];
    while (array_sum($spent) < $seconds)
        foreach (array_keys($spent) as $name)
            $spent[$name] += (new Cart)->$name(0.05);
    return $spent;
}

function compare($seconds) { return burn($seconds); }

function callback($seconds) { array_map("compare", [$seconds]); }
function closure($seconds) { (function () use ($seconds) { burn($seconds); })(); }

function produce($seconds) { yield burn($seconds); }
function delegate($seconds) { yield from produce($seconds); }
function generator($seconds) { foreach (delegate($seconds) as $each); }

function größe($seconds) { 合計($seconds); }
function 合計($seconds) { 𠀀($seconds); }
function 𠀀($seconds) { burn($seconds); }

function descend($left, $seconds) { $left ? descend($left - 1, $seconds) : burn($seconds); }
function deep($seconds) { descend(150, $seconds); }

function nap() { usleep(1); }
function often() { nap(); }
function seldom() { nap(); }

function naps($rounds)
{
    for ($i = 0; $i < $rounds; $i++)
        foreach (["often", "often", "often", "seldom"] as $each)
            $each();
}

// A file's own code is freed once it has run. Each calls getrusage once.
function regenerate($rounds)
{
    for ($i = 0; $i < $rounds; $i++) {
        $path = sprintf("%s/file%04d", getenv("TMPDIR"), $i);
        file_put_contents($path, '<?php getrusage();');
        include $path;
    }
}

function collect($seconds)
{
    for ($kept = [], $i = 0; $i < 100000; $i++)
        $kept[] = new Cart;
    while (cpu_time() < $seconds) {
        $cycle = new stdClass;
        $cycle->all = [$cycle, $kept];
        unset($cycle);
        gc_collect_cycles();
    }
}

// A trace has one of the two ways.
function branch($seconds)
{
    for ($start = cpu_time(); cpu_time() - $start < $seconds;)
        for ($i = 0, $sum = 1; $i < 50000; $i++)
            $sum = $i & 1 ? $sum + $i : $sum ^ $i;
}

function sink($left) { $left ? sink($left - 1) : await_start(); }
function stuck($depth) { sink((int)$depth); }

function await_start()
{
    echo "ready\n";
    fgets(STDIN);
}

if (getenv("WAIT"))
    await_start();
echo json_encode($argv[1]((float)$argv[2])), "\n";
