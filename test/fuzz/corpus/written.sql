INSERT INTO corpus SELECT 'written', column1 FROM (VALUES
  ('(1.234.567,89 €)'), ('−12,34,567.5e-3 kg'), ('€ -'), ('１２,-'), ('#DIV/0!'),
  ('unit="kg", decimal=comma, invalid=missing'), ('Mon, 7/5/51 12:30 AM'));
INSERT INTO corpus VALUES
  ('spec', 'a label(unit=$, nocase=loose), *(missing=-9, decimal=comma, pivot=1930, fill=0)');
