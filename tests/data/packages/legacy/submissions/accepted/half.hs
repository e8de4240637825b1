main = readLn >>= \n -> print (n / 2 :: Double)
