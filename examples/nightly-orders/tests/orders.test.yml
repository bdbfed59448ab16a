tests:
  - name: a late order is added to its day
    steps:
      - given:
          paths:
            /Volumes/main/default/landing:
              - {day: 2026-03-01, item: tea, quantity: 3}
              - {day: 2026-03-02, item: tea, quantity: 1}
        expect:
          orders: {count: 2}
      - given:
          paths:
            /Volumes/main/default/landing:
              - {day: 2026-03-01, item: tea, quantity: 2}
        expect:
          daily_sales:
            - {day: 2026-03-01, item: tea, quantity: 5}
            - {day: 2026-03-02, item: tea, quantity: 1}
