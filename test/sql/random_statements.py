"""Random statements about a table, written with {t} in place of its name.

They use the table `other(k, k_text, k_integer, k_real, k_nocase)`, and write to `base`, which is
under the table's source. `twin` is an ordinary table with the same columns as {t}.
"""

import sqlite3

OTHER_COLUMNS = ["k", "k_text", "k_integer", "k_real", "k_nocase", "rowid"]
CONSTANTS = ["NULL", "1", "1.0", "'1'", "'01'", "2", "'a'", "'A'", "0.3", "x'31'", "''", "?1", "?2"]


class Statements:
    def __init__(self, random, columns, called):
        self.pick, self.random = random.choice, random
        self.columns = ['"' + name.replace('"', '""') + '"' for name in columns] + ["rowid"]
        self.joins = ["JOIN", "CROSS JOIN", "LEFT JOIN"]
        # docs/limits.md: SQLite 3.40 loses a called form's arguments in these.
        if sqlite3.sqlite_version_info >= ((3, 41) if called else (3, 39)):
            self.joins += ["RIGHT JOIN", "FULL JOIN"]

    def column(self, alias="t"):
        return f"{alias}.{self.pick(self.columns)}"

    def disguise(self, operand):
        forms = ["+{}", "CAST({} AS TEXT)", "CAST({} AS INTEGER)", "CAST({} AS REAL)", "{} || ''",
                 "{} COLLATE NOCASE", "{} COLLATE RTRIM", "{} COLLATE BINARY"]
        return self.pick(forms).format(operand) if self.random.random() < 0.35 else operand

    def other(self, alias="o"):
        return self.disguise(f"{alias}.{self.pick(OTHER_COLUMNS)}")

    def constant(self):
        return self.disguise(self.pick(CONSTANTS))

    def comparison(self, operand):
        ours = self.column() + self.pick([""] * 9 + [" COLLATE NOCASE"])
        # Without the rowid, by which SQLite 3.53 loses the copy's own rows in a RIGHT JOIN.
        one, two = (f"t.{self.pick(self.columns[:-1])}" for _ in range(2))
        some = f"rowid % 3 = {self.pick('012')}"
        return self.pick([
            f"{ours} = {operand()}",
            f"{ours} = {operand()}",
            f"{operand()} = {ours}",
            f"{ours} IS {operand()}",
            f"{ours} {self.pick(['<', '<=', '>', '>=', '<>', 'IS NOT'])} {operand()}",
            f"{ours} {self.pick(['IN', 'IN', 'NOT IN'])} ({operand()}, {operand()})",
            f"{ours} IN (SELECT {self.other('i')} FROM other AS i WHERE {some})",
            f"({one}, {two}) {self.pick(['=', 'IS'])} ({operand()}, {operand()})",
            f"({one}, {two}) IN (SELECT {one}, {two} FROM twin AS t WHERE {some})",
            f"({one}, {two}) IN (SELECT {self.other('i')}, {self.other('i')} FROM other AS i)",
            f"{ours} BETWEEN {operand()} AND {operand()}",
            f"({one}, {two}) {self.pick(['<', '>='])} ({operand()}, {operand()})",
            f"({ours} = {operand()} OR {ours} = {operand()})",
            f"{one} {self.pick(['LIKE', 'GLOB'])} 'a{self.pick('%*')}'",
            f"{ours} IS NULL",
        ])

    def condition(self, operand, depth=2):
        if depth == 0 or self.random.random() < 0.55:
            return self.comparison(operand if self.random.random() < 0.85 else self.constant)
        left, right = (self.condition(operand, depth - 1) for _ in range(2))
        return f"({left} {self.pick(['AND', 'OR'])} {right})"

    def filter(self):
        """A query without the rowid, which would keep some filters from the source."""
        shown = ", ".join(f"+t.{column}" for column in sorted(set(self.columns[:-1])))
        where, on = self.condition(self.constant, 1), self.condition(self.other, 1)
        return self.pick([
            f"SELECT {shown} FROM {{t}} AS t WHERE {where}",
            f"SELECT {shown} FROM {{t}} AS t WHERE {where} AND {self.comparison(self.constant)}",
            f"SELECT o.rowid, {shown} FROM other AS o CROSS JOIN {{t}} AS t ON {on}",
            f"SELECT o.rowid, {shown} FROM other AS o LEFT JOIN {{t}} AS t ON {on} AND {where}",
            f"SELECT o.rowid FROM other AS o WHERE EXISTS (SELECT 1 FROM {{t}} AS t WHERE {on})",
        ])

    def query(self):
        on, column, join = self.condition(self.other), self.column(), self.pick(self.joins)
        where = self.condition(self.constant)
        own = self.condition(lambda: self.disguise(self.column("u")))
        return self.pick([
            f"SELECT t.rowid, * FROM {{t}} AS t WHERE {where}",
            f"SELECT t.rowid FROM {{t}} AS t ORDER BY {column} DESC, 1 LIMIT 3 OFFSET 1",
            f"SELECT o.rowid, t.rowid, {column} FROM other AS o {join} {{t}} AS t ON {on}",
            f"SELECT o.rowid, t.rowid FROM other AS o {join} {{t}} AS t ON {on} WHERE {where}",
            f"SELECT o.rowid, t.rowid FROM {{t}} AS t {join} other AS o ON {on}",
            f"SELECT o.rowid, count(*) FROM other AS o, {{t}} AS t WHERE {on} GROUP BY 1",
            f"SELECT u.rowid, t.rowid FROM {{t}} AS u {join} {{t}} AS t ON {own}",
            f"SELECT o.rowid, (SELECT sum(t.rowid) FROM {{t}} AS t WHERE {on}) FROM other AS o",
            f"SELECT o.rowid FROM other AS o WHERE EXISTS (SELECT 1 FROM {{t}} AS t WHERE {on})",
            f"SELECT o.rowid, {self.other()} IN (SELECT {column} FROM {{t}} AS t) FROM other AS o",
            f"""WITH RECURSIVE r(i, found) AS (SELECT 1, 0 UNION
                  SELECT i + 1, t.rowid FROM r JOIN other AS o ON o.rowid = i
                  LEFT JOIN {{t}} AS t ON {on} WHERE i < 6)
                SELECT * FROM r""",
        ])

    def write(self):
        """Each reads {t} before it changes a row."""
        on = self.condition(lambda: self.disguise(f"base.{self.pick(['a', 'b', 'n', 'id'])}"))
        return self.pick([
            f"UPDATE base SET a = (SELECT sum(t.rowid) FROM {{t}} AS t WHERE {on}), n = n + 1",
            f"UPDATE base SET b = (SELECT count(*) FROM {{t}} AS t WHERE {on}), word = 'new', "
            f"a = (SELECT max({self.column()}) IS NULL FROM {{t}} AS t WHERE {on})",
            f"DELETE FROM base WHERE EXISTS (SELECT 1 FROM {{t}} AS t WHERE {on})",
            f"""INSERT INTO base(a, b, n, word, vector, label)
                SELECT {self.column()}, base.a, 3, 'z', '[2,2]', 1
                FROM base CROSS JOIN {{t}} AS t ON {on}""",
            f"""INSERT INTO base(a, n, word, vector, label)
                SELECT {self.column()}, 1, 'x', '[1,2]', 0 FROM {{t}} AS t UNION ALL
                SELECT {self.column()}, 2, 'y', '[3,1]', 1 FROM {{t}} AS t""",
            f"""INSERT INTO base(a, b, n, word, vector, label)
                SELECT k, k_text, 1, 'x', '[1,2]', 0 FROM other AS o
                WHERE NOT EXISTS (SELECT 1 FROM {{t}} AS t WHERE {self.condition(self.other)})""",
        ])
