import tempfile

with tempfile.TemporaryFile():
    print(sum(map(int, input().split())))
