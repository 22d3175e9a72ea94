INSERT INTO corpus VALUES
  ('query', tensor_query('two')),
  ('query', tensor_query('SELECT n FROM source WHERE word = :word', 'red')),
  ('query', tensor_query('VALUES (?), (?), (?), (?), (?)', 7, 0.5, 'red', x'00ff', NULL));
