-- A date, or a format.
SELECT 1
SELECT tensor_apply(tfit('a date(parts="year yearday minute")', 0), :text)
SELECT tensor_apply(tfit('a date(format="%d %b %y %H:%M:%S")', NULL), :text)
SELECT tensor_apply(tfit('a date(format="' || :text || '")', NULL), '1/02/2003')
