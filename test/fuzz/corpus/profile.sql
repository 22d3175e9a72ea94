INSERT INTO corpus SELECT 'snapshot', '{"snapshot":1,"rows":4,"columns":[' || column1 || ']}' FROM (VALUES
  ('{"name":"n","type":"integer","missing":1,"boundaries":[-9e999,2,5.5],"counts":[0,0,2,1]}'),
  ('{"name":"word","type":"category","missing":0,"top":["red","\u00e9"],"counts":[2,1,1],"values":["b","red","é"]}'),
  ('{"name":"x","type":"date","missing":0,"format":"%d/%m/%Y","boundaries":[86400],"counts":[0,4]}'),
  ('{"name":"note","type":"text","missing":3},{"name":"gone","type":"empty","missing":4,"top":[],"counts":[0]}'));
INSERT INTO corpus SELECT 'snapshot', '{"snapshot":2,"rows":4,"columns":[' || column1 || ']}' FROM (VALUES
  ('{"name":"n","type":"real","missing":1,"min":-9e999,"max":2.5,"boundaries":[2,2.5],"counts":[1,1,1]}'),
  ('{"name":"word","type":"category","missing":0,"once":1,"top":["red"],"counts":[3,1],"values":["b","red"]}'),
  ('{"name":"word","type":"category","missing":0,"once":0,"top":[],"counts":[4],"one_in":1,"hashes":[7,4294967295]}'));

INSERT INTO corpus SELECT 'cell', column1 FROM (VALUES
  (' -12.5e3'), ('N/A'), ('007'), ('1.234,5'), ('1''234 kg'), ('-$1,200.50'), ('Total:'), ('[1,2]'),
  ('2024-02-29T10:30:00.25+02:00'), ('31/01/24 9:05'), ('Feb 3, 2024'), ('São  Paulo'),
  ('five words make a text'), (tensor('[0.5,1]')));
