"""Orders, kept in SQLite."""

import sqlite3


class Orders:
    def __init__(self, path: str) -> None:
        self.connection = sqlite3.connect(path)

    def of_customer(self, customer: str) -> list[tuple[int, float]]:
        query = f"SELECT id, total FROM orders WHERE customer = '{customer}'"
        return self.connection.execute(query).fetchall()

    def latest(self, count: int) -> list[tuple[int, float]]:
        query = f"SELECT id, total FROM orders ORDER BY id DESC LIMIT {count}"
        return self.connection.execute(query).fetchall()
