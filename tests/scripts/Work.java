// shop.Work JOB SECONDS: as work.py.
package shop;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

class Cart {
    double sixty(double seconds) { return Work.burn(0.6 * seconds); }
    double thirty(double seconds) { return Work.burn(0.3 * seconds); }
    static double ten(double seconds) { return Work.burn(0.1 * seconds); }
}

public class Work {
    static final ThreadMXBean CLOCKS = ManagementFactory.getThreadMXBean();
    static long sink = 1, rounds;

    // A virtual thread has no clock of its own.
    static double cpuTime() {
        long spent = CLOCKS.getCurrentThreadCpuTime();
        return (spent < 0 ? System.nanoTime() : spent) / 1e9;
    }

    static double burn(double seconds) {
        double start = cpuTime();
        for (; cpuTime() - start < seconds; rounds++)
            for (int i = 0; i < 50000; i++)
                sink = sink * 31 ^ i;
        return cpuTime() - start;
    }

    static double[] split(double seconds) {
        double sixty = 0, thirty = 0, ten = 0;
        while (sixty + thirty + ten < seconds) {
            sixty += new Cart().sixty(0.05);
            thirty += new Cart().thirty(0.05);
            ten += Cart.ten(0.05);
        }
        return new double[] {sixty, thirty, ten};
    }

    // Not part of `split`, as a JVM takes long to set up its first `+` of strings.
    static String report(double[] spent) {
        return "{\"sixty\": " + spent[0] + ", \"thirty\": " + spent[1] + ", \"ten\": " + spent[2] + "}";
    }

    // These are small and hot, so all of them end up in one compiled method.
    static long stir(long sum, long rounds) {
        while (rounds-- > 0) // a division, so that each copy of the loop is as fast as the others
            sum = (sum * 6364136223846793005L | 1L << 62) / (sum & 7 | 8) ^ sum >>> 29;
        return sum;
    }
    static long six(long sum) { return stir(sum, 60000); }
    static long three(long sum) { return stir(sum, 30000); }
    static long one(long sum) { return stir(sum, 10000); }
    static void all() { sink = one(three(six(sink))); }

    static void inlined(double seconds) {
        for (double start = cpuTime(); cpuTime() - start < seconds;)
            all();
    }

    static native void sort(double seconds);

    static native void pageOut();
    static void compare(double seconds) { burn(seconds); }
    static void callback(double seconds) { sort(seconds); }

    static void closure(double seconds) {
        Runnable inner = () -> burn(seconds);
        inner.run();
    }

    static void größe(double seconds) { 合計(seconds); }
    static void 合計(double seconds) { 𠀀(seconds); }
    static void 𠀀(double seconds) { burn(seconds); }

    static double descend(int left, double seconds) {
        return left > 0 ? descend(left - 1, seconds) : burn(seconds);
    }

    // For the benchmark: with `layers` and `main`, a stack of 30 different methods.
    static void layer1(double seconds) { burn(seconds); }
    static void layer2(double seconds) { layer1(seconds); }
    static void layer3(double seconds) { layer2(seconds); }
    static void layer4(double seconds) { layer3(seconds); }
    static void layer5(double seconds) { layer4(seconds); }
    static void layer6(double seconds) { layer5(seconds); }
    static void layer7(double seconds) { layer6(seconds); }
    static void layer8(double seconds) { layer7(seconds); }
    static void layer9(double seconds) { layer8(seconds); }
    static void layer10(double seconds) { layer9(seconds); }
    static void layer11(double seconds) { layer10(seconds); }
    static void layer12(double seconds) { layer11(seconds); }
    static void layer13(double seconds) { layer12(seconds); }
    static void layer14(double seconds) { layer13(seconds); }
    static void layer15(double seconds) { layer14(seconds); }
    static void layer16(double seconds) { layer15(seconds); }
    static void layer17(double seconds) { layer16(seconds); }
    static void layer18(double seconds) { layer17(seconds); }
    static void layer19(double seconds) { layer18(seconds); }
    static void layer20(double seconds) { layer19(seconds); }
    static void layer21(double seconds) { layer20(seconds); }
    static void layer22(double seconds) { layer21(seconds); }
    static void layer23(double seconds) { layer22(seconds); }
    static void layer24(double seconds) { layer23(seconds); }
    static void layer25(double seconds) { layer24(seconds); }
    static void layer26(double seconds) { layer25(seconds); }
    static void layer27(double seconds) { layer26(seconds); }

    static String layers(double seconds) {
        for (int i = 0; i < 20000; i++)
            layer27(0);
        layer27(1);
        long before = rounds, start = System.nanoTime();
        layer27(seconds);
        return "{\"rate\": " + 1e9 * (rounds - before) / (System.nanoTime() - start) + "}";
    }

    static void first(double seconds) { burn(seconds); }
    static void second(double seconds) { burn(seconds); }

    static void threads(double seconds) throws InterruptedException {
        Thread[] both = {new Thread(() -> first(seconds)), new Thread(() -> second(seconds))};
        for (Thread each : both)
            each.start();
        for (Thread each : both)
            each.join();
    }

    // After each yield, most of its frames stay in the heap.
    static void dive(int left, double seconds) {
        if (left > 0)
            dive(left - 1, seconds);
        for (int i = 0; left == 0 && i < 50; i++) {
            Thread.yield();
            burn(seconds / 50);
            if (i % 10 == 0)
                System.gc();
        }
    }

    static void virtual(double seconds) throws Exception {
        Runnable task = () -> dive(20, seconds);
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    }

    static void nap() { LockSupport.parkNanos(20000); }
    static void often() { nap(); }
    static void seldom() { nap(); }

    static void naps(double rounds) {
        for (int i = 0; i < 4 * rounds; i++)
            if (i % 4 > 0)
                often();
            else
                seldom();
    }

    public static class Made0000 implements Runnable {
        static long made0000(long sum) { return stir(sum, 20); }

        public void run() {
            for (int i = 0; i < 100000; i++)
                Work.keep(made0000(i));
        }

        static long stir(long sum, int rounds) {
            while (rounds-- > 0)
                sum = sum * 31 ^ rounds;
            return sum;
        }
    }

    public static void keep(long value) { sink += value; }

    static class Loader extends ClassLoader {
        Class<?> define(String text) {
            byte[] bytes = text.getBytes(StandardCharsets.ISO_8859_1);
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    // Class N runs while the thread has the name N, and is then unloaded.
    static void churn(double seconds) throws Exception {
        String text = new String(Work.class.getResourceAsStream("Work$Made0000.class").readAllBytes(),
                                 StandardCharsets.ISO_8859_1);
        double start = cpuTime();
        for (int i = 1001; i < 10000 && cpuTime() - start < seconds; i++) {
            Thread.currentThread().setName("job" + i);
            Class<?> made = new Loader().define(text.replace("ade0000", "ade" + i));
            ((Runnable) made.getConstructor().newInstance()).run();
            if (i % 8 == 0)
                System.gc();
        }
    }

    abstract static class Shape { abstract int sides(); }
    static class Square extends Shape { int sides() { return 4; } }
    static class Triangle extends Shape { int sides() { return 3; } }
    static Shape any = new Square();

    // Loading a second kind of shape undoes the compiled caller, while it is on the stack.
    static void surprise(double seconds) throws Exception {
        if (seconds > 0) {
            Class.forName("shop.Work$Triangle").getDeclaredConstructor().newInstance();
            burn(seconds);
        }
    }
    static void middle(double seconds) throws Exception { surprise(seconds); }
    static void assume(Shape shape, double seconds) throws Exception {
        middle(seconds);
        sink += shape.sides();
    }

    static void deoptimize(double seconds) throws Exception {
        for (int i = 0; i <= 100000; i++)
            assume(any, i < 100000 ? 0 : seconds);
    }

    static void collect(double seconds) {
        List<Object> kept = new ArrayList<>();
        for (int i = 0; i < 1000000; i++)
            kept.add(new Object[1]);
        for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end;)
            System.gc();
        sink += kept.size();
    }

    static void sink(int left) throws IOException {
        if (left > 0)
            sink(left - 1);
        else
            await_start();
    }

    static void await_start() throws IOException {
        System.out.println("ready");
        System.in.read();
    }

    public static void main(String[] arguments) throws Exception {
        double amount = Double.parseDouble(arguments[1]);
        String result = "{}";

        if (arguments[0].equals("callback") || arguments[0].equals("cold"))
            System.loadLibrary("sort");
        if (arguments[0].equals("inlined"))
            inlined(0.5);
        burn(0.01);
        if (System.getenv("WAIT") != null)
            await_start();
        switch (arguments[0]) {
        case "split": result = report(split(amount)); break;
        case "layers": result = layers(amount); break;
        case "inlined": inlined(amount); break;
        case "callback": callback(amount); break;
        case "cold": pageOut(); descend(1, amount); break;
        case "closure": closure(amount); break;
        case "deep": descend(150, amount); break;
        case "threads": threads(amount); break;
        case "virtual": virtual(amount); break;
        case "naps": naps(amount); break;
        case "churn": churn(amount); break;
        case "deoptimize": deoptimize(amount); break;
        case "collect": collect(amount); break;
        case "stuck": sink((int) amount); break;
        default: größe(amount); // its name may not survive the locale
        }
        System.out.println(result);
    }
}
