args: [3]
