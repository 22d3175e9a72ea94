SELECT tensor_fit_json(fit) FROM tfit('SELECT ''$1,250'' AS y, ''1,5 kg'' AS x, ''Zürich.'' AS c, 20240131 AS day UNION ALL VALUES (''y'', ''x'', ''c'', ''day''), (NULL, '''', '''', ''''), (''NA'', ''-9'', ''Chur'', 20240201), (''$7'', ''2 kg'', ''Zu'' || char(776) || ''rich'', 20240203)', 'y label, *(missing=-9, top_k=5)')
SELECT rows FROM ttrain('VALUES (1, 5), (2, ''NA''), (3, 7), (4, 9)', 'column2 label, column1 zscore(log=both)')
SELECT tfit('y label, c target', column1, column2), tfit_part('y label', column2) FROM (VALUES ('NA', 'None'), (1, 'a'), (2, 'a'))
SELECT * FROM tdrift('SELECT ''2,5 €'' AS x', 'SELECT ''1,5 €'' AS x')
