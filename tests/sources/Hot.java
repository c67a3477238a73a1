public class Hot {
    static long settle(long sum) {
        for (int i = 0; i < 100000; i++)
            sum = sum * 31 ^ i;
        return sum;
    }

    public static void main(String[] arguments) {
        double seconds = arguments.length > 0 ? Double.parseDouble(arguments[0]) : 1.5;
        long sum = 1;
        for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end;)
            sum = settle(sum);
        System.err.println(sum);
    }
}
