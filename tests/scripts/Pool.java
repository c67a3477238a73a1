import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.ReentrantLock;

/** Pools with nothing to do, and two threads that wait for what the main one holds. */
public class Pool {
    static final ReentrantLock lock = new ReentrantLock();

    static void blockOnLock() {
        lock.lock();
    }

    static void blockOnMonitor() {
        synchronized (Pool.class) {
            System.exit(1);
        }
    }

    public static void main(String[] arguments) throws Exception {
        var fixed = Executors.newFixedThreadPool(8);
        var cached = Executors.newCachedThreadPool();
        for (int i = 0; i < 8; i++) {
            fixed.submit(() -> 1);
            cached.submit(() -> 1);
            ForkJoinPool.commonPool().submit(() -> 1);
        }
        synchronized (Pool.class) {
            lock.lock();
            new Thread(Pool::blockOnLock).start();
            new Thread(Pool::blockOnMonitor).start();
            System.out.println("ready");
            System.in.read();
        }
    }
}
