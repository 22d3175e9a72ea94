-- A value of a source, which a profile tries to read in every way.
SELECT must(missing + uniques = 1), spec, notes, bars, min FROM tprofile('SELECT CAST(x''' || hex(:text) || ''' AS TEXT) AS x')
SELECT must(json_valid(snapshot)), spec, notes, top FROM tprofile('SELECT CAST(x''' || hex(:text) || ''' AS TEXT) AS x UNION ALL SELECT n FROM source')
SELECT must(psi IS NULL OR psi = 0) FROM (SELECT 'SELECT CAST(x''' || hex(:text) || ''' AS TEXT) AS x' AS cell), tdrift(cell, cell)
SELECT type FROM tprofile('SELECT x''' || hex(:text) || ''' AS x')
