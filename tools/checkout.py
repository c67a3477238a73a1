"""checkout.py SOCKET: the demonstration's service. It prices carts, and keeps them in redis."""
import json
import random
import socket
import sys


class Cart:
    def __init__(self) -> None:
        self.prices = [random.randrange(100, 9900) for _ in range(80)]

    def apply_discounts(self) -> list[int]:
        discounted = []
        for price in self.prices:
            cheaper = 0
            for other in self.prices:
                cheaper += other < price
            discounted.append(price - cheaper)
        return discounted

    def total(self) -> int:
        return sum(self.apply_discounts())


def handle_order(redis: socket.socket) -> None:
    cart = Cart()
    redis.sendall(f"SET cart:{cart.total()} '{json.dumps(cart.prices)}'\r\n".encode())
    redis.recv(64)


def main(path: str) -> None:
    with socket.socket(socket.AF_UNIX) as redis:
        redis.connect(path)
        while True:
            handle_order(redis)


if __name__ == "__main__":
    main(sys.argv[1])
