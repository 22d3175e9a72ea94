SELECT tsketch('moments', x), tsketch('distinct', word), tsketch('quantiles(error=0.02)', '[1,2.5]'), tsketch('top(size=2)', note, 0.5) FROM t
SELECT tensor_memory_limit(1000000); SELECT tsketch('distinct(error=0.1)', i), tsketch('top(size=1)', i) FROM sketched
SELECT tensor_sketch(:moments, 1), tensor_sketch(:distinct, :distinct), tensor_sketch(:quantiles, 1e9), tensor_sketch(:top, :top)
SELECT tensor_sketch_json(:top), tensor_sketch_json(tensor_sketch('distinct', :vector))
SELECT tmean(:moments, 1, 2) OVER (ROWS 1 PRECEDING), tvar(:moments) OVER () FROM t
SELECT tdistinct(word), tquantile(x, '[0.5, 1]'), tcounts(word, 2, 1.5), tuniques(:vector, 1, 1, 2) FROM t
SELECT tdistinct(column1), tquantile(column2, 0.5), tquantiles(column2, 3), tcounts(column3, 2) FROM (VALUES ('a', 1, 'a'), (:distinct, :quantiles, :top), ('b', 2, 'b'))
