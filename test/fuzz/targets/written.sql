-- A number as people write it, or the options of tensor_number.
SELECT 1
SELECT tensor_number(:text, 'unit=€, decimal=comma')
SELECT tensor_number(:text, 'unit=kg')
SELECT tensor_number('-1.234,5 kg', :text)
SELECT * FROM tprofile(tensor_query('SELECT ? AS order_date UNION ALL SELECT ?', :text, '1,5 €'))
