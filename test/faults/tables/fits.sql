SELECT fit FROM tfit('listed', :whole_fit)
SELECT key, features, label FROM tapply('listed', :whole_fit)
SELECT features FROM encoded
