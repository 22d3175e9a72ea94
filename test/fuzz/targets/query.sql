-- A tensor_query.
SELECT tensor_source_plan(:blob)
SELECT count(*) FROM (SELECT 1 FROM tdedup(:blob) LIMIT 9)
