# work.rb JOB SECONDS: as work.py.
require "json"

def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def burn(seconds)
  start = cpu_time
  while cpu_time - start < seconds
    i = 0
    i += 1 while i < 20000
  end
  cpu_time - start
end

module Discounts
  def thirty(seconds) = burn(0.3 * seconds)
end

class Cart
  include Discounts
  def sixty(seconds) = burn(0.6 * seconds)
  def self.ten(seconds) = burn(0.1 * seconds)
end

def split(seconds)
  spent = {sixty: 0, thirty: 0, ten: 0}
  while spent.values.sum < seconds
    spent[:sixty] += Cart.new.sixty(0.05)
    spent[:thirty] += Cart.new.thirty(0.05)
    spent[:ten] += Cart.ten(0.05)
  end
  spent
end

def compare(seconds) = burn(seconds)
def callback(seconds) = [1, 2].sort { compare(seconds) && 0 }
def closure(seconds) = -> { -> { burn(seconds) }.call }.call

def produce(seconds) = Fiber.yield(burn(seconds))
def generator(seconds) = Fiber.new { produce(seconds) }.resume

def größe(seconds) = 合計(seconds)
def 合計(seconds) = 𠀀(seconds)
def 𠀀(seconds) = burn(seconds)

def descend(left, seconds) = left > 0 ? descend(left - 1, seconds) : burn(seconds)
def deep(seconds) = descend(150, seconds)

def first(seconds) = burn(seconds)
def second(seconds) = burn(seconds)
def threads(seconds) = [Thread.new { first(seconds) }, Thread.new { second(seconds) }].map(&:value)

def nap = sleep(1e-5)
def often = nap
def seldom = nap

def naps(rounds)
  rounds.to_i.times { often; often; often; seldom }
end

def regenerate(rounds)
  rounds.to_i.times do |index|
    name = format("%04d", index)
    eval("def made#{name} = Process.ppid", TOPLEVEL_BINDING, "file#{name}")
    send("made#{name}")
    Object.remove_method("made#{name}")
    GC.start(full_mark: index % 50 == 0)
  end
end

def collect(seconds)
  kept = Array.new(100000) { [] }
  GC.start while cpu_time < seconds
  kept.size
end

def sink(left) = left > 0 ? sink(left - 1) : await_start
def stuck(depth) = sink(depth.to_i)

def await_start
  puts "ready"
  $stdout.flush
  $stdin.gets
end

await_start if ENV["WAIT"]
puts JSON.generate(send(ARGV[0], ARGV[1].to_f))
