-- Damage at the start of the first pages, where their headers are, and at the end, where cells are.
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 12),
  places(high, low) AS (SELECT 2 * page.i, 2 * byte.i FROM n AS page, n AS byte WHERE byte.i < 7
                        UNION ALL SELECT 2 * page.i + 1, 127 - 5 * byte.i FROM n AS page, n AS byte)
INSERT INTO corpus SELECT 'pages', CAST(char(high, low, 2) AS BLOB) FROM places;
