/** The generated pictures, drawn on a square of side 1000 so that they are sharp at any size. */

type DrawingContext = OffscreenCanvasRenderingContext2D;

function disc(context: DrawingContext, x: number, y: number, radius: number): void {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

function ridge(context: DrawingContext, height: (x: number) => number): void {
  context.beginPath();
  context.moveTo(0, 1000);
  for (let x = 0; x <= 1000; x += 2) context.lineTo(x, height(x));
  context.lineTo(1000, 1000);
  context.fill();
}

function pine(context: DrawingContext, x: number, foot: number, height: number): void {
  context.fillRect(x - height / 40, foot - height / 4, height / 20, height / 3);
  for (let tier = 0; tier < 4; tier++) {
    const [base, half] = [foot - height * (0.12 + 0.18 * tier), height * (0.22 - 0.04 * tier)];
    context.fill(new Path2D(`M${x - half} ${base}h${2 * half}l${-half} ${-0.34 * height}z`));
  }
}

const zigzag = (x: number): number => Math.abs((x % 2) - 1);

export function landscape(context: DrawingContext): void {
  const sky = context.createLinearGradient(0, 0, 0, 620);
  for (const [i, colour] of ['#35478f', '#9a66a0', '#ee9078', '#f9cd8e'].entries()) sky.addColorStop(i / 3, colour);
  context.fillStyle = sky;
  context.fillRect(0, 0, 1000, 1000);
  context.fillStyle = '#ffeec2';
  disc(context, 640, 400, 115);
  for (const [i, colour] of ['#b0708f', '#7c5590', '#4c437d'].entries()) {
    context.fillStyle = colour;
    ridge(context, (x) => 590 + 75 * i - 150 * zigzag(x / (230 - 30 * i) + 0.7 * i) - 28 * zigzag(x / 47 + i));
  }
  context.fillStyle = '#2b6577';
  ridge(context, (x) => 770 + 35 * Math.sin(x / 170 + 1));
  const shore = (x: number): number => 880 + 45 * Math.sin(x / 210 + 3.6);
  context.fillStyle = '#17303f';
  ridge(context, shore);
  for (const [i, x] of [70, 170, 255, 330, 800, 900].entries()) pine(context, x, shore(x), 330 - 55 * (i % 4));
  for (const [i, x] of [250, 320, 395].entries()) {
    const y = 210 - 35 * (i % 2) + 12 * i;
    context.fill(new Path2D(`M${x} ${y}q14 -12 26 4q12 -16 26 -4q-16 -2 -26 14q-10 -16 -26 -14z`));
  }
  for (const [i, colour] of ['#e8503f', '#fbe9cf', '#e8503f'].entries()) {
    context.fillStyle = colour;
    context.fill(new Path2D(`M830 250c${-105 + 35 * i} -75 ${-75 + 25 * i} -150 0 -150s${105 - 35 * i} 75 0 150z`));
  }
  context.fillStyle = '#17303f';
  context.fillRect(820, 258, 20, 16);
}

export function lettering(context: DrawingContext): void {
  context.fillStyle = '#000';
  context.textAlign = 'center';
  context.font = 'bold 200px system-ui, sans-serif';
  context.fillText('Ergodic', 500, 260, 880);
  context.font = 'bold 56px system-ui, sans-serif';
  context.fillText('every pixel asks its neighbours', 500, 380, 880);
  for (let ring = 0; ring < 9; ring++) {
    context.fillStyle = ring % 2 ? '#fff' : '#000';
    disc(context, 270, 690, 210 * 0.78 ** ring);
  }
  for (let ray = 0; ray < 24; ray += 2) {
    context.beginPath();
    context.moveTo(730, 690);
    context.arc(730, 690, 210, (ray * Math.PI) / 12, ((ray + 1) * Math.PI) / 12);
    context.fill();
  }
}
