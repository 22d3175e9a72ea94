-- Pasted text and masks that fail part of the way through.
SELECT tensor('[[1 2] [3 ... 9]]')
SELECT tensor_mask(:monthly, '[1,1,null]')
SELECT tensor_raw('[1,300]', 'uint8')
