SELECT tensor_sketch(:top, :distinct)
SELECT tensor_sketch('top(size=0)', 1)
SELECT tuniques(column1) FROM (VALUES ('a'), (:top))
