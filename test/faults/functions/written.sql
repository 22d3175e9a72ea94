SELECT tensor_number('(1.234,5 €)', 'unit=€, decimal=comma'), tensor_number('#N/A')
SELECT tensor_date('7/5/51 12:30 AM', '%m/%d/%y %I:%M %p', 1930), tensor_date('2024-02-29')
