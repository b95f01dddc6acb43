;; The recursions of a hidden Markov model over a block of steps, in float64 SIMD. Arguments are addresses and lengths
;; in bytes. A row has `stride` bytes, four states at a time. The matrix lies in panels of four of its rows, by column.
;; Each row from `row` to `end` comes in as a step's likelihoods, and leaves as its state. The row before holds the last.
(module
  (import "env" "memory" (memory 1))

  ;; Also writes each step's prediction `apart` bytes after its row, and from `sums` on what each row summed to.
  (func (export "sum") (param $width i32) (param $stride i32) (param $row i32) (param $end i32)
      (param $apart i32) (param $sums i32)
    (local $m i32) (local $k i32) (local $last i32) (local $at i32) (local $next i32)
    (local $a v128) (local $b v128) (local $x v128) (local $total v128)
    (loop $steps
      (local.set $m (i32.const 0))
      (local.set $total (v128.const f64x2 0 0))
      (local.set $at (local.get $row))
      (local.set $next (i32.add (local.get $row) (local.get $stride)))
      (loop $panels
        (local.set $a (local.tee $b (v128.const f64x2 0 0)))
        (local.set $k (i32.sub (local.get $row) (local.get $stride)))
        (local.set $last (i32.add (local.get $k) (local.get $width)))
        (loop $columns
          (local.set $x (v128.load64_splat (local.get $k)))
          (local.set $a (f64x2.add (local.get $a) (f64x2.mul (local.get $x) (v128.load (local.get $m)))))
          (local.set $b (f64x2.add (local.get $b) (f64x2.mul (local.get $x) (v128.load offset=16 (local.get $m)))))
          (local.set $m (i32.add (local.get $m) (i32.const 32)))
          (br_if $columns (i32.lt_u (local.tee $k (i32.add (local.get $k) (i32.const 8))) (local.get $last))))
        (v128.store (i32.add (local.get $at) (local.get $apart)) (local.get $a))
        (v128.store offset=16 (i32.add (local.get $at) (local.get $apart)) (local.get $b))
        (v128.store (local.get $at) (local.tee $a (f64x2.mul (local.get $a) (v128.load (local.get $at)))))
        (v128.store offset=16 (local.get $at)
          (local.tee $b (f64x2.mul (local.get $b) (v128.load offset=16 (local.get $at)))))
        (local.set $total (f64x2.add (local.get $total) (f64x2.add (local.get $a) (local.get $b))))
        (br_if $panels (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 32))) (local.get $next))))
      (local.set $total
        (f64x2.splat (f64.add (f64x2.extract_lane 0 (local.get $total)) (f64x2.extract_lane 1 (local.get $total)))))
      (f64.store (local.get $sums) (f64x2.extract_lane 0 (local.get $total)))
      (local.set $sums (i32.add (local.get $sums) (i32.const 8)))
      (loop $rescale
        (v128.store (local.get $row) (f64x2.div (v128.load (local.get $row)) (local.get $total)))
        (br_if $rescale (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 16))) (local.get $next))))
      (br_if $steps (i32.lt_u (local.get $row) (local.get $end)))))

  ;; `sum` for rows of one panel. The state stays in registers, unscaled, so that the next step's products need not wait
  ;; for the division.
  (func (export "sumOfFour") (param $width i32) (param $stride i32) (param $row i32) (param $end i32)
      (param $apart i32) (param $sums i32)
    (local $a v128) (local $b v128) (local $w v128) (local $x v128) (local $y v128) (local $z v128)
    (local $scale v128) (local $total f64)
    (local.set $a (v128.load (i32.sub (local.get $row) (i32.const 32))))
    (local.set $b (v128.load (i32.sub (local.get $row) (i32.const 16))))
    (local.set $scale (v128.const f64x2 1 1))
    (loop $steps
      (local.set $w (i8x16.shuffle 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 (local.get $a) (local.get $a)))
      (local.set $x (i8x16.shuffle 8 9 10 11 12 13 14 15 8 9 10 11 12 13 14 15 (local.get $a) (local.get $a)))
      (local.set $y (i8x16.shuffle 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 (local.get $b) (local.get $b)))
      (local.set $z (i8x16.shuffle 8 9 10 11 12 13 14 15 8 9 10 11 12 13 14 15 (local.get $b) (local.get $b)))
      (local.set $a (f64x2.mul (local.get $scale) (f64x2.add
        (f64x2.add (f64x2.mul (local.get $w) (v128.load offset=0 (i32.const 0)))
          (f64x2.mul (local.get $x) (v128.load offset=32 (i32.const 0))))
        (f64x2.add (f64x2.mul (local.get $y) (v128.load offset=64 (i32.const 0)))
          (f64x2.mul (local.get $z) (v128.load offset=96 (i32.const 0)))))))
      (local.set $b (f64x2.mul (local.get $scale) (f64x2.add
        (f64x2.add (f64x2.mul (local.get $w) (v128.load offset=16 (i32.const 0)))
          (f64x2.mul (local.get $x) (v128.load offset=48 (i32.const 0))))
        (f64x2.add (f64x2.mul (local.get $y) (v128.load offset=80 (i32.const 0)))
          (f64x2.mul (local.get $z) (v128.load offset=112 (i32.const 0)))))))
      (v128.store (i32.add (local.get $row) (local.get $apart)) (local.get $a))
      (v128.store offset=16 (i32.add (local.get $row) (local.get $apart)) (local.get $b))
      (local.set $a (f64x2.mul (local.get $a) (v128.load (local.get $row))))
      (local.set $b (f64x2.mul (local.get $b) (v128.load offset=16 (local.get $row))))
      (local.set $w (f64x2.add (local.get $a) (local.get $b)))
      (local.set $total (f64.add (f64x2.extract_lane 0 (local.get $w)) (f64x2.extract_lane 1 (local.get $w))))
      (f64.store (local.get $sums) (local.get $total))
      (local.set $sums (i32.add (local.get $sums) (i32.const 8)))
      (local.set $scale (f64x2.splat (f64.div (f64.const 1) (local.get $total))))
      (v128.store (local.get $row) (f64x2.mul (local.get $a) (local.get $scale)))
      (v128.store offset=16 (local.get $row) (f64x2.mul (local.get $b) (local.get $scale)))
      (br_if $steps (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 32))) (local.get $end)))))

  ;; The largest term in place of the sum, with everything in logs. From `links` on, its column, in 16 bits.
  (func (export "max") (param $width i32) (param $stride i32) (param $row i32) (param $end i32)
      (param $apart i32) (param $links i32)
    (local $m i32) (local $k i32) (local $last i32) (local $before i32) (local $next i32)
    (local $a v128) (local $b v128) (local $x v128) (local $p v128) (local $q v128) (local $column v128) (local $best v128)
    (loop $steps
      (local.set $m (i32.const 0))
      (local.set $before (i32.sub (local.get $row) (local.get $stride)))
      (local.set $last (i32.add (local.get $before) (local.get $width)))
      (local.set $next (i32.add (local.get $row) (local.get $stride)))
      (loop $panels
        (local.set $a (local.tee $b (v128.const f64x2 -inf -inf)))
        (local.set $best (local.tee $column (v128.const i32x4 0 0 0 0)))
        (local.set $k (local.get $before))
        (loop $columns
          (local.set $x (v128.load64_splat (local.get $k)))
          (local.set $p (f64x2.add (local.get $x) (v128.load (local.get $m))))
          (local.set $q (f64x2.add (local.get $x) (v128.load offset=16 (local.get $m))))
          ;; Columns ascend, so the last one that raised a maximum is the highest.
          (local.set $best (i32x4.max_u (local.get $best) (v128.and (local.get $column)
            (i16x8.narrow_i32x4_s (f64x2.gt (local.get $p) (local.get $a)) (f64x2.gt (local.get $q) (local.get $b))))))
          (local.set $a (f64x2.pmax (local.get $a) (local.get $p)))
          (local.set $b (f64x2.pmax (local.get $b) (local.get $q)))
          (local.set $column (i32x4.add (local.get $column) (v128.const i32x4 1 1 1 1)))
          (local.set $m (i32.add (local.get $m) (i32.const 32)))
          (br_if $columns (i32.lt_u (local.tee $k (i32.add (local.get $k) (i32.const 8))) (local.get $last))))
        (i64.store (local.get $links) (i64x2.extract_lane 0 (i16x8.narrow_i32x4_u (local.get $best) (local.get $best))))
        (local.set $links (i32.add (local.get $links) (i32.const 8)))
        (v128.store (local.get $row) (f64x2.add (local.get $a) (v128.load (local.get $row))))
        (v128.store offset=16 (local.get $row) (f64x2.add (local.get $b) (v128.load offset=16 (local.get $row))))
        (br_if $panels (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 32))) (local.get $next))))
      (br_if $steps (i32.lt_u (local.get $row) (local.get $end))))))
