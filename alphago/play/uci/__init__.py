"""UCI for chess and USI for shogi, which differ in only a few words."""
