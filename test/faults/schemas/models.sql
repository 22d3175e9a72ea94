SELECT * FROM tpredict(NULL)
SELECT * FROM predicted
CREATE VIRTUAL TABLE temp.scored USING tpredict(viewed, model=deployed)
