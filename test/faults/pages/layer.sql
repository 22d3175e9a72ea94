-- A filter that is weighed by a sample, and then left out.
SELECT id FROM firsts WHERE word > '001' LIMIT 1
