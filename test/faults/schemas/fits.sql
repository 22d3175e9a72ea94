SELECT * FROM tfit(NULL), tapply(NULL)
CREATE VIRTUAL TABLE e USING tapply(listed, fit=prepared)
