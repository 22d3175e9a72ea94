SELECT tcounts(word), tcounts(v, 2) FROM t
SELECT tensor_page_reader(), tensor_page_reader(1), tensor_source_plan('t'), tensor_source_plan('SELECT j, i FROM viewed')
