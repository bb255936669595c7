static const uint GREEN = 10;
