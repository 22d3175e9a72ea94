-- A kind of sketch, with its options.
SELECT must(json_valid(tensor_sketch_json(tensor_sketch(:text, '1'))))
SELECT length(tsketch(:text, x)) FROM source
