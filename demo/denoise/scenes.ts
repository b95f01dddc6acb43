/** The generated pictures, drawn on a square of side 1000 so that they are sharp at any size. */

type Pen = OffscreenCanvasRenderingContext2D;

function disc(pen: Pen, x: number, y: number, radius: number): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function ridge(pen: Pen, height: (x: number) => number): void {
  pen.beginPath();
  pen.moveTo(0, 1000);
  for (let x = 0; x <= 1000; x += 2) pen.lineTo(x, height(x));
  pen.lineTo(1000, 1000);
  pen.fill();
}

function pine(pen: Pen, x: number, foot: number, height: number): void {
  pen.fillRect(x - height / 40, foot - height / 4, height / 20, height / 3);
  for (let tier = 0; tier < 4; tier++) {
    const [base, half] = [foot - height * (0.12 + 0.18 * tier), height * (0.22 - 0.04 * tier)];
    pen.fill(new Path2D(`M${x - half} ${base}h${2 * half}l${-half} ${-0.34 * height}z`));
  }
}

const zigzag = (x: number): number => Math.abs((x % 2) - 1);

export function landscape(pen: Pen): void {
  const sky = pen.createLinearGradient(0, 0, 0, 620);
  for (const [i, colour] of ['#35478f', '#9a66a0', '#ee9078', '#f9cd8e'].entries()) sky.addColorStop(i / 3, colour);
  pen.fillStyle = sky;
  pen.fillRect(0, 0, 1000, 1000);
  pen.fillStyle = '#ffeec2';
  disc(pen, 640, 400, 115);
  for (const [i, colour] of ['#b0708f', '#7c5590', '#4c437d'].entries()) {
    pen.fillStyle = colour;
    ridge(pen, (x) => 590 + 75 * i - 150 * zigzag(x / (230 - 30 * i) + 0.7 * i) - 28 * zigzag(x / 47 + i));
  }
  pen.fillStyle = '#2b6577';
  ridge(pen, (x) => 770 + 35 * Math.sin(x / 170 + 1));
  const shore = (x: number): number => 880 + 45 * Math.sin(x / 210 + 3.6);
  pen.fillStyle = '#17303f';
  ridge(pen, shore);
  for (const [i, x] of [70, 170, 255, 330, 800, 900].entries()) pine(pen, x, shore(x), 330 - 55 * (i % 4));
  for (const [i, x] of [250, 320, 395].entries()) {
    const y = 210 - 35 * (i % 2) + 12 * i;
    pen.fill(new Path2D(`M${x} ${y}q14 -12 26 4q12 -16 26 -4q-16 -2 -26 14q-10 -16 -26 -14z`));
  }
  for (const [i, colour] of ['#e8503f', '#fbe9cf', '#e8503f'].entries()) {
    pen.fillStyle = colour;
    pen.fill(new Path2D(`M830 250c${-105 + 35 * i} -75 ${-75 + 25 * i} -150 0 -150s${105 - 35 * i} 75 0 150z`));
  }
  pen.fillStyle = '#17303f';
  pen.fillRect(820, 258, 20, 16);
}

export function lettering(pen: Pen): void {
  pen.fillStyle = '#000';
  pen.textAlign = 'center';
  pen.font = 'bold 200px system-ui, sans-serif';
  pen.fillText('Ergodic', 500, 260, 880);
  pen.font = 'bold 56px system-ui, sans-serif';
  pen.fillText('every pixel asks its neighbours', 500, 380, 880);
  for (let ring = 0; ring < 9; ring++) {
    pen.fillStyle = ring % 2 ? '#fff' : '#000';
    disc(pen, 270, 690, 210 * 0.78 ** ring);
  }
  for (let ray = 0; ray < 24; ray += 2) {
    pen.beginPath();
    pen.moveTo(730, 690);
    pen.arc(730, 690, 210, (ray * Math.PI) / 12, ((ray + 1) * Math.PI) / 12);
    pen.fill();
  }
}
