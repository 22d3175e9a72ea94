-- A sketch without its checksum, which sealed adds.
SELECT must(json_valid(tensor_sketch_json(sealed(:blob))))
SELECT must(tensor_sketch(s, NULL) = s) FROM (SELECT tensor_sketch(sealed(:blob), 1) AS s)
SELECT must(json_valid(tensor_sketch_json(tensor_sketch(sealed(:blob), sealed(:blob)))))
SELECT tsum(sealed(:blob)), tmin(sealed(:blob)), tmax(sealed(:blob)), tsize(sealed(:blob))
SELECT tvar(sealed(:blob)) OVER last, tmean(sealed(:blob), 1, 1e300) OVER last FROM source WINDOW last AS (ROWS 1 PRECEDING)
SELECT must(tdistinct(sealed(:blob)) > 0)
SELECT must(json_valid(tquantiles(sealed(:blob), 5))), must(tquantile(sealed(:blob), 0.3) <= tquantile(sealed(:blob), 0.9)) FROM two
SELECT must(json_valid(tcounts(sealed(:blob), 1))), must(json_valid(tuniques(sealed(:blob), 1, 1, 3))) FROM two
SELECT must(json_valid(tensor_sketch_json(tsketch('top(size=2)', sealed(:blob), column1 / 2.0)))) FROM two
