"""The rules, ladders and planes once more: slow, obvious, and sharing no code with the product.

A position is a dict from (row, column) to +1 (Black) or -1 (White).
"""

import numpy as np

from alphago.games.go.coords import PASS, row_and_column


class Position:
    def __init__(self, size, stones, to_move, ko=None, ages=None):
        self.size, self.stones, self.to_move, self.ko = size, stones, to_move, ko
        self.ages = ages or {}

    @classmethod
    def of(cls, game):
        stones = {row_and_column(abs(s)): int(np.sign(s)) for s in game.setup}
        position = cls(
            game.size, stones, int(np.sign(game.moves[0])) if game.moves else game.to_move
        )
        for move in game.moves:
            position = position.after(None if abs(move) == PASS else row_and_column(abs(move)))
        return position

    def around(self, point, steps=((-1, 0), (0, -1), (0, 1), (1, 0))):
        near = [(point[0] + down, point[1] + right) for down, right in steps]
        return [(r, c) for r, c in near if 0 <= r < self.size and 0 <= c < self.size]

    def chain(self, point):
        chain, frontier = {point}, [point]
        while frontier:
            for near in self.around(frontier.pop()):
                if self.stones.get(near) == self.stones[point] and near not in chain:
                    chain.add(near)
                    frontier.append(near)
        return chain

    def liberties(self, point):
        return {
            n for stone in self.chain(point) for n in self.around(stone) if n not in self.stones
        }

    def after(self, point):
        """None if the move is illegal."""
        ages = {stone: age + 1 for stone, age in self.ages.items()}
        new = Position(self.size, dict(self.stones), -self.to_move, None, ages)
        if point is None:
            return new
        if point in self.stones or point == self.ko:
            return None
        new.stones[point], new.ages[point] = self.to_move, 0
        for near in self.around(point):
            if new.stones.get(near) == -self.to_move and not new.liberties(near):
                for stone in new.chain(near):
                    del new.stones[stone]
        taken = set(self.stones) - set(new.stones)
        if len(taken) == len(new.chain(point)) == len(new.liberties(point)) == 1:
            (new.ko,) = taken
        return new if new.liberties(point) else None

    def is_eye(self, point):
        diagonals = self.around(point, ((-1, -1), (-1, 1), (1, -1), (1, 1)))
        enemies = sum(self.stones.get(d) == -self.to_move for d in diagonals)
        enclosed = all(self.stones.get(near) == self.to_move for near in self.around(point))
        return enclosed and enemies <= (1 if len(diagonals) == 4 else 0)

    def defences(self, prey):
        enemies = {
            n
            for s in self.chain(prey)
            for n in self.around(s)
            if self.stones.get(n) == -self.stones[prey]
        }
        return self.liberties(prey).union(
            *(self.liberties(e) for e in enemies if len(self.liberties(e)) == 1)
        )

    def prey_loses(self, prey):
        """The prey is in atari, and to move."""
        if self.ko in self.defences(prey):
            return False
        return all(new.hunter_wins(prey) for new in map(self.after, self.defences(prey)) if new)

    def hunter_wins(self, prey):
        liberties = self.liberties(prey)
        if len(liberties) >= 3 or self.ko:
            return False
        return len(liberties) == 1 or any(
            new.prey_loses(prey) for new in map(self.after, liberties) if new
        )

    def planes(self):
        out = np.zeros((self.size, self.size, 49), np.uint8)
        heads = {min(self.chain(stone)) for stone in self.stones}
        liberties = {head: self.liberties(head) for head in heads}
        for point in np.ndindex(self.size, self.size):
            on = [3] + [48] * (self.to_move == 1)
            if point in self.stones:
                on += [0 if self.stones[point] == self.to_move else 1]
                on += [4 + min(self.ages.get(point, 7), 7), 11 + min(len(self.liberties(point)), 8)]
            else:
                on += [2]
            if new := self.after(point):
                left = len(new.liberties(point))
                on += [20 + min(len(self.stones) + 1 - len(new.stones), 7), 35 + min(left, 8)]
                on += [27 + min(len(new.chain(point)), 8)] * (left == 1)
                on += [46] * (not self.is_eye(point))
                for head in heads:
                    if self.stones[head] != self.to_move:
                        if (
                            len(liberties[head]) == 2
                            and point in liberties[head]
                            and new.prey_loses(head)
                        ):
                            on += [44]
                    elif len(liberties[head]) == 1 < len(
                        new.liberties(head)
                    ) and not new.hunter_wins(head):
                        on += [45]
            out[point][on] = 1
        return out
