public class Hot {
    static long settle(long sum) {
        for (int i = 0; i < 100000; i++)
            sum = sum * 31 ^ i;
        return sum;
    }

    public static void main(String[] arguments) {
        long sum = 1;
        for (long end = System.nanoTime() + 1500000000L; System.nanoTime() < end;)
            sum = settle(sum);
        System.err.println(sum);
    }
}
