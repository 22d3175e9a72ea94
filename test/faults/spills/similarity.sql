SELECT sum(score), max(neighbor) FROM tneighbors('long_points', 1)
SELECT sum(score), max(key) FROM tnearest('long_points', (SELECT v FROM long_points), 50)
SELECT sum(rowid) FROM long_points_apart
